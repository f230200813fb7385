"""Edit the Kustomizations that stay hand-written, so that they let go of what was imported."""

import posixpath
from collections.abc import Callable, Collection, Set

from render.diagnostics import Position
from render.files.paths import clean, join
from render.files.snapshot import FileType, Snapshot
from render.importer.handover.references import References
from render.importer.originals import Original
from render.importer.temporary_mark import is_temporary_patch
from render.kube.objects import ObjectId, list_at
from render.yaml.comments import comments_in
from render.yaml.editing import (
    CannotEdit,
    EditableDocument,
    Section,
    join_sections,
    lines_of,
    section_at,
    split_sections,
)
from render.yaml.search import read_loosely

_LISTS = ("resources", "bases", "components")


class StayingEdits:
    """Collects the edits. One that cannot be made is left out, and the trial build shows that."""

    def __init__(
        self, tree: Snapshot, read: Callable[[str], bytes], is_carried: Callable[[str], bool]
    ) -> None:
        """`read` gives a file as it is stored. `is_carried` tells if a Project has a comment."""
        self.dropped: dict[Original, set[str]] = {}
        """The files that each Kustomization no longer reads through the way that was taken out."""
        self._tree = tree
        self._read = read
        self._is_carried = is_carried
        self._references = References(tree, {})
        self._sections: dict[str, dict[int, Section]] = {}
        self._added: dict[str, bytes] = {}

    def changes(self) -> dict[str, bytes | None]:
        changes: dict[str, bytes | None] = dict(self._added)
        for path, sections in self._sections.items():
            content = join_sections(sections.values())
            if content != self._read(path):
                changes[path] = content if content.replace(b"---", b"").strip() else None
        return changes

    def let_go(self, applier: Original, leaving: Set[ObjectId], held: Set[Position]) -> None:
        """Take objects out of a build. A document is cut only if a Project holds it."""
        places: dict[str, dict[Position, bool]] = {}
        for name, found in applier.objects.items():
            if found.at:
                leaves = places.setdefault(found.at.file, {})
                leaves[found.at] = leaves.get(found.at, True) and name in leaving
        self.dropped[applier] = set()
        _Walk(self, self._references, applier, places, held).folder(applier.folder, self._tree)

    def add_resource(self, folder: str, name: str, content: bytes) -> None:
        self._added[join(folder, name)] = content
        listing = self._references.kustomization_file(folder)
        if listing:
            self.edit(listing, None, lambda document: _with_resource(document, name))

    def remove_temporary_patches(self, applier: Original) -> None:
        at = applier.manifest.at
        for patch in list_at(applier.spec.fields, "patches"):
            if at and is_temporary_patch(patch):
                self.edit(at.file, at.line, _without_temporary_patch)

    def edit(self, path: str, line: int | None, change: Callable[[EditableDocument], str]) -> None:
        """Change the document at a line, or without a line the file's first."""
        try:
            sections = self._sections_of(path)
        except CannotEdit:
            return
        listed = list(sections.values())
        for section in listed if line is None else [section_at(listed, line)]:
            try:
                text = change(EditableDocument(section.text))
            except CannotEdit:
                continue
            sections[section.first_line] = section._replace(text=text)
            return

    def cut(self, path: str, places: Collection[Position]) -> None:
        """Remove documents from a file. The comments that no Project has stay."""
        try:
            sections = self._sections_of(path)
        except CannotEdit:
            return
        listed = list(sections.values())
        cut = {section_at(listed, at.line) for at in places}
        for section in listed:
            lines = [line.strip() for line in lines_of(section.text)]
            is_mere_comment = all(line in ("", "---") or line.startswith("#") for line in lines)
            if section in cut or is_mere_comment:
                sections[section.first_line] = section._replace(text=self._left_of(section))

    def _left_of(self, section: Section) -> str:
        comments = [comment.text for comment in comments_in(section.text)]
        if all(map(self._is_carried, comments)):
            return ""
        line_end = "\r\n" if "\r\n" in section.text else "\n"
        lines = ["---"] if section.first_line > 1 else []
        return "".join(line + line_end for line in lines + [f"# {text}" for text in comments])

    def _sections_of(self, path: str) -> dict[int, Section]:
        if path not in self._sections:
            self._sections[path] = {s.first_line: s for s in split_sections(self._read(path))}
        return self._sections[path]


class _Walk:
    """Goes down one build, and takes out the largest pieces that hold only what leaves."""

    def __init__(
        self,
        edits: StayingEdits,
        references: References,
        applier: Original,
        places: dict[str, dict[Position, bool]],
        held: Set[Position],
    ) -> None:
        self._edits = edits
        self._references = references
        self._applier = applier
        self._places = places
        self._held = held

    def folder(self, folder: str, tree: Snapshot) -> None:
        listing = self._references.kustomization_file(folder)
        paths = self._listed(listing) if listing else list(self._references.scanned(folder))
        leaving = [path for path in paths if self._leaves(path) == {True}]
        for path in paths:
            is_folder = tree.type_of(path) is FileType.FOLDER
            if path in leaving and (listing or is_folder):
                self._edits.dropped[self._applier] |= self._references.reached_from([path])
                if listing:
                    self._unlist(listing, path)
            elif is_folder and True in self._leaves(path):
                self.folder(path, tree)
            elif True in self._leaves(path):
                self._cut(path)

    def _leaves(self, path: str) -> set[bool]:
        """Tell for the objects that come from a file or a folder whether they leave."""
        files = self._references.reached_from([path])
        return {leaves for file in files for leaves in self._places.get(file, {}).values()}

    def _listed(self, listing: str) -> list[str]:
        file = self._applier.files.get(listing)
        if file is None:
            return []
        documents = [fields for fields, _ in read_loosely(file.content, listing)]
        items = (item for each in documents[:1] for name in _LISTS for item in list_at(each, name))
        return [_target(listing, item) for item in items]

    def _unlist(self, listing: str, path: str) -> None:
        def change(document: EditableDocument) -> str:
            for name in _LISTS:
                for number, item in enumerate(list_at(document.value, name)):
                    if _target(listing, item) == path:
                        return document.without((name, number))
            raise CannotEdit

        self._edits.edit(listing, None, change)

    def _cut(self, path: str) -> None:
        file = self._applier.files.get(path)
        places = self._places.get(path, {})
        leaving = {at for at, leaves in places.items() if leaves and at in self._held}
        if file and (not file.is_encrypted or leaving == file.objects.keys()):
            staying = {file.section_of(at) for at in file.objects if at and at not in leaving}
            self._edits.cut(path, [at for at in leaving if file.section_of(at) not in staying])


def _target(listing: str, item: object) -> str:
    return clean(join(posixpath.dirname(listing), str(item)))


def _with_resource(document: EditableDocument, name: str) -> str:
    if isinstance(document.value, dict) and "resources" not in document.value:
        return document.with_key((), "resources", [name])
    return document.with_item(("resources",), name)


def _without_temporary_patch(document: EditableDocument) -> str:
    patches = list_at(document.value, "spec", "patches")
    for number, patch in enumerate(patches):
        if is_temporary_patch(patch):
            is_alone = len(patches) == 1
            return document.without(
                ("spec", "patches") if is_alone else ("spec", "patches", number)
            )
    raise CannotEdit
