"""Open the repository and the estate for an import."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from render.diagnostics import Code, Diagnostic, InputError, refusal
from render.estate.files import EstateFiles
from render.files.edited import EditedSnapshot
from render.files.snapshot import Snapshot
from render.importer.originals import Original, load_originals, named
from render.importer.plan import Destination, ImportPlan, Planner
from render.importer.sites import rendered_for
from render.workspace import transaction
from render.workspace.estates import data_kinds, open_folder
from render.workspace.init import editor_schemas
from render.workspace.opening import open_side
from render.workspace.options import ReadingFlags, tree_options


class Workplace:
    """The repository that the user is in, and the estate to import into."""

    def __init__(self, names: Sequence[str], directory: str, flags: ReadingFlags) -> None:
        self.tree = open_side(".")
        self.tree.focus = ""  # an estate may be in any folder, and its apps in any other
        self.top = Path(self.tree.place("")).resolve()
        self.root = Path(directory).resolve()
        self._options, _ = tree_options(flags, self.tree)
        self.everything = load_originals(self.tree, self._options)
        self._named = [found for name in names for found in named(self.everything, name)]
        files = open_folder(directory) if self.root.exists() else EstateFiles(Snapshot(directory))
        is_inside = self.root.is_relative_to(self.top)
        folder = "/".join(self.root.relative_to(self.top).parts) if is_inside else None
        self.to = Destination(files, folder, data_kinds(files))
        self.planner = Planner(self._wanted(), self.everything, self.to)

    def load_with(self, changes: Mapping[str, bytes | None]) -> list[Original]:
        """Build the repository as it would be after some changes."""
        return load_originals(EditedSnapshot(self.tree, changes), self._options)

    def require_named(self, plan: ImportPlan) -> None:
        """Raise InputError if nothing of a Kustomization that the user named can be imported."""
        done = {each.original.applied_by for each in (*plan.imported, *plan.present)}
        refuse({e: plan.obstacles[e] for e in self._named if e in plan.obstacles and e not in done})

    def require_new(self, plan: ImportPlan) -> None:
        faults = []
        for original, place, _ in plan.present:
            if original in self._named:
                cause = f"{original} is the Kustomization of Project '{place.project}' already"
                fix = "edit that spec, or delete it and import again"
                faults.append(Diagnostic(original.manifest.at, Code.DUPLICATE, cause, fix))
        if faults:
            raise InputError(*faults)

    def new_files(self, plan: ImportPlan) -> dict[str, bytes]:
        """Give the plan's files, and the schemas for editors that the estate lacks."""
        schemas = editor_schemas() if plan.files else {}
        absent = {p: text.encode() for p, text in schemas.items() if self.to.files.read(p) is None}
        return {**absent, **plan.files}

    def _wanted(self) -> list[Original]:
        wanted = list(dict.fromkeys(self._named)) or [
            each for each in self.everything if each.parent and not rendered_for(each.spec.path)
        ]
        if not wanted:
            cause = "the repository's entries apply no Flux Kustomization"
            raise refusal(
                None, Code.NO_ENTRY, cause, "name the folder that Flux syncs with --entry"
            )
        return wanted


def refuse(obstacles: Mapping[Original, tuple[str, str]]) -> None:
    """Raise InputError if there is any obstacle."""
    faults = [
        Diagnostic(each.manifest.at, Code.CONFLICT, f"cannot import {each}: {cause}", fix)
        for each, (cause, fix) in obstacles.items()
    ]
    if faults:
        raise InputError(*faults)


@contextmanager
def opened(names: Sequence[str], directory: str, flags: ReadingFlags) -> Iterator[Workplace]:
    """Keep other runs out, and first undo what an interrupted one left half made."""
    top = Path(open_side(".").place("")).resolve()
    with ExitStack() as locks:
        for root in dict.fromkeys((top, Path(directory).resolve())):
            if root.is_dir():
                locks.enter_context(transaction.locked(root))
                transaction.recover(root, anywhere=True)
        yield Workplace(names, directory, flags)
