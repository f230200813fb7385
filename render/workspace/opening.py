"""Decide what the arguments name, and where the repository's root lies."""

import os
import re
from pathlib import Path

from render.diagnostics import Code, Position, refusal
from render.files import revisions
from render.files.commits import CommitSnapshot
from render.files.folders import FolderSnapshot, WorkingTree
from render.files.git import Repository, find_repository
from render.files.paths import clean
from render.files.snapshot import Snapshot
from render.layout import PROJECT_PATH, RENDERED, RENDERED_CLUSTERS

WORKING_TREE = "the working tree"
_PATH_FIELD = rb"""\bpath["']?: *["']?(?:\./|/)?"""


def open_side(folder: str) -> FolderSnapshot:
    if not os.path.isdir(folder):
        cause = "this is not a folder" if os.path.exists(folder) else "there is no such folder"
        raise refusal(Position(folder), Code.MISSING_FILE, cause, "name the repository's folder")
    named = _Folder(folder)
    return named.whole() if named.belongs_to_repository() else named.alone()


class _Folder:
    """A named folder: a repository's root, a copy of one, or a part of one."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.path = Path(name).resolve()
        self.repository = find_repository(self.path)
        self.within = ""
        if self.repository and self.path != self.repository.top:
            # Git spells it as it is on disk, in whatever case the user typed it.
            self.within = clean(Repository(self.path).ask("rev-parse", "--show-prefix"))
            if self.repository.ignores(self.within):
                self.repository, self.within = None, ""

    def whole(self, label: str | None = None) -> FolderSnapshot:
        assert self.repository
        if self.repository.bare:
            cause = "a bare repository has no working tree"
            raise refusal(None, Code.USAGE, cause, "name two revisions: render diff BASE HEAD")
        side = WorkingTree(label or self.name, self.repository.top, self.repository)
        side.focus = self.within
        return side

    def alone(self) -> FolderSnapshot:
        if self.repository:
            return WorkingTree(self.name, self.path, self.repository, self._mount())
        return FolderSnapshot(self.name, self.path, self._mount())

    def is_submodule_of(self, other: "_Folder") -> bool:
        if not self.repository or not other.repository or self.repository == other.repository:
            return False
        above = self.repository.ask("rev-parse", "--show-superproject-working-tree")
        return bool(above) and self.path.is_relative_to(other.repository.top)

    def is_tracked(self) -> bool:
        return bool(self.repository and Repository(self.path).records("ls-files", "-z"))

    def belongs_to_repository(self) -> bool:
        """Tell whether Flux's paths in it start at the root of the Git repository around it."""
        if not self.within or not self.repository:
            return self.repository is not None
        files = WorkingTree(self.name, self.path, self.repository).yaml_files.values()
        flux = [data for data in files if b"kustomize.toolkit.fluxcd.io/v" in data]
        top_folder = re.escape(os.fsencode(self.within.partition("/")[0]))
        if not flux:
            return self.is_tracked()
        path_from_root = re.compile(_PATH_FIELD + top_folder + rb"(?![\w.-])")
        return any(path_from_root.search(data) for data in flux)

    def _mount(self) -> str:
        """Read an estate's folder in its repository from its Kustomizations."""
        for file in self.path.glob(f"{RENDERED_CLUSTERS}/*/*.yaml"):
            if file.is_file() and file.resolve() == file:
                with file.open("rb") as stream:
                    found = PROJECT_PATH.search(stream.read(65536))
                if found:
                    return clean(os.fsdecode(found[1]))
        return ""


def open_sides(base: str | None, head: str | None) -> tuple[Snapshot, Snapshot]:
    """Open each as a folder or a revision; by default the merge base and the working tree."""
    if base is not None and head is not None and _is_folder(base) and _is_folder(head):
        return _two_folders(_Folder(base), _Folder(head))
    here = _Folder(".")
    if base is not None and head is None and _is_folder(base):
        named = _Folder(base)
        if _is_meant_as_base(named, here):
            return _two_folders(named, here)
        here, base = named, None  # nobody compares the working tree with itself
    for name in (base, head):
        if name and _is_folder(name) and _Folder(name).is_submodule_of(here):
            here = _Folder(name)  # the other side is one of its own revisions
    return _in_repository(base, head, here)


def _is_meant_as_base(named: _Folder, here: _Folder) -> bool:
    """Tell whether a lone folder is a copy to compare with, or the part of the tree to judge."""
    if named.is_submodule_of(here):
        return False
    if not here.repository:
        return named.repository is None or _looks_like_a_tree(here.path)
    if named.repository != here.repository:
        return True
    return not (named.is_tracked() or named.belongs_to_repository())


def _in_repository(base: str | None, head: str | None, here: _Folder) -> tuple[Snapshot, Snapshot]:
    """Open two sides of which at least one is a revision."""
    repository = here.repository or _repository_of(base, head)
    if base is not None and head is None and ".." in base:
        base, head = _range(repository, base)
    if base is None:
        label, commit = revisions.default_base(repository)
        before: Snapshot = CommitSnapshot(label, repository, commit)
    else:
        before = _named(base, repository)
    after = here.whole(WORKING_TREE) if head is None else _named(head, repository)
    for side, other in ((before, after), (after, before)):
        if isinstance(side, CommitSnapshot):
            side.focus = other.focus or here.within
            side.only = other.mount if isinstance(other, FolderSnapshot) else ""
    return before, after


def _two_folders(base: _Folder, head: _Folder) -> tuple[Snapshot, Snapshot]:
    comparable = base.within == head.within or head.name == "."
    if (
        comparable
        and base.repository != head.repository
        and base.belongs_to_repository()
        and head.belongs_to_repository()
    ):
        return base.whole(), head.whole()
    before = base.alone()
    if not before.focus and not base.within and head.within and head.belongs_to_repository():
        return before, head.whole()  # a copy of the whole repository, against a part of it
    return before, head.alone()


def _named(name: str, repository: Repository) -> Snapshot:
    if not _is_folder(name):
        return CommitSnapshot(name, repository, revisions.named_commit(repository, name))
    folder = _Folder(name)
    return folder.whole() if folder.belongs_to_repository() else folder.alone()


def _range(repository: Repository, text: str) -> tuple[str, str | None]:
    """Read `A..B` and `A...B` as `git diff` does."""
    found = re.fullmatch(r"([^.].*?)(\.\.\.?)([^./].*)?", text)
    if not found:
        return text, None
    base, head = found[1], found[3] or "HEAD"
    if found[2] == "...":
        base = revisions.merge_base(repository, base, head)[:12]
    return base, head


def _is_folder(name: str) -> bool:
    if not os.path.isdir(name):
        if os.path.isfile(name) and not _is_revision(name):
            cause = "this is a file, and a side is a folder or a Git revision"
            raise refusal(Position(name), Code.USAGE, cause, "name the repository's folder")
        return False
    if not name.startswith(".") and not name.endswith("/") and _is_revision(name):
        cause = f"'{name}' is both a folder and a Git revision"
        fix = f"write ./{name} for the folder, or {name}~0 for the revision"
        raise refusal(None, Code.USAGE, cause, fix)
    return True


def _is_revision(name: str) -> bool:
    repository = None if os.path.isabs(name) else find_repository(Path.cwd().resolve())
    return bool(repository and repository.commit(name))


def _looks_like_a_tree(folder: Path) -> bool:
    return (folder / RENDERED).is_dir() or (folder / "clusters").is_dir()


def _repository_of(base: str | None, head: str | None) -> Repository:
    """Outside a repository, take that of the side that is a folder."""
    for name in (head, base):
        repository = _Folder(name).repository if name and os.path.isdir(name) else None
        if repository:
            return repository
    fix = "run it inside a Git repository, or name two folders: render diff BASE HEAD"
    for name in (base, head):
        if name is not None and not os.path.isdir(name):
            cause = f"'{name}' is not a folder, and there is no Git repository here to look it up"
            raise refusal(None, Code.UNKNOWN_REVISION, cause, fix)
    raise refusal(None, Code.GIT, "this folder is not in a Git repository", fix)
