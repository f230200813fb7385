"""Work out the edits of `--step protect`, and check them by building again."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from render.diagnostics import Position
from render.flux.markers import without_marks
from render.importer.handover.needed_marks import NeededMark, needed_marks, shared_with_hand_written
from render.importer.originals import STAYS, Obstacle, Original
from render.importer.plan import Imported
from render.importer.temporary_mark import patch_for_all, patches_for
from render.kube.objects import Body, ObjectId, dig, mapping_at
from render.workspace.importing.opening import Workplace
from render.workspace.marks.manifest_file import UNKNOWN_FILE, CannotMark, ManifestFile
from render.workspace.marks.plan import marked_files
from render.yaml.editing import (
    CannotEdit,
    EditableDocument,
    join_sections,
    section_at,
    split_sections,
)


class Protection(NamedTuple):
    files: Mapping[str, bytes]
    """The new content of each file to write. Empty once all marks are there."""
    marked: Sequence[NeededMark]
    by_kubectl: Sequence[NeededMark]
    """Flux skips these objects, so no merge can mark them."""
    obstacles: Mapping[Original, Obstacle]


def plan_protection(
    imported: Sequence[Imported], place: Workplace, read: Callable[[str], bytes]
) -> Protection:
    """Mark what is kept in its own file. All else gets its mark from a temporary patch."""
    needed = list(needed_marks(imported, place.everything, place.to.data_kinds))
    skipped = [each for each in needed if each.never_lands]
    stuck = {each.imported: _cannot(each, "Flux skips it") for each in skipped if each.moves}
    stuck |= shared_with_hand_written(imported, place.everything)
    needed = [each for each in needed if not each.never_lands]
    if stuck or not needed:
        return Protection({}, [], skipped, stuck)
    marker = _Marker(needed, {each.original for each in imported}, place, read)
    while True:  # each round but the last moves a mark from its file to a patch
        files = marker.edits()
        if marker.obstacles:
            return Protection({}, [], skipped, marker.obstacles)
        if marker.check(place.load_with(files)):
            return Protection(files, needed, skipped, marker.obstacles)


class _Marker:
    def __init__(
        self,
        needed: Sequence[NeededMark],
        imported: set[Original],
        place: Workplace,
        read: Callable[[str], bytes],
    ) -> None:
        self.obstacles: dict[Original, Obstacle] = {}
        self._needed = needed
        self._imported = imported
        self._everything = place.everything
        self._read = read
        self._file = cache(lambda path: ManifestFile(read(path)))
        self._by_patch: dict[int, str] = {}
        """For each mark that is not in its object's file, by its number: the reason."""
        elsewhere = self._places_of_other_objects()
        for number, each in enumerate(needed):
            try:
                self._check_file(each, elsewhere)
            except CannotMark as reason:
                self._by_patch[number] = str(reason)

    def edits(self) -> dict[str, bytes]:
        in_files = [each for n, each in enumerate(self._needed) if n not in self._by_patch]
        by_applier: dict[Original, list[int]] = {}
        for number in self._by_patch:
            by_applier.setdefault(self._needed[number].applier, []).append(number)
        files = marked_files([each.found.at for each in in_files if each.found.at], self._file)
        for applier, numbers in by_applier.items():
            try:
                self._add_patches(applier, [self._needed[number] for number in numbers], files)
            except CannotEdit:
                self._give_up(numbers)
        return files

    def check(self, after: Sequence[Original]) -> bool:
        """Whether the edits are settled: each mark is there, or is given up."""
        built = {(each.cluster, each.id): each for each in after}
        changed = [each for each in self._everything if _is_changed(each, built)]
        failed = []
        for number, each in enumerate(self._needed):
            new = built.get((each.applier.cluster, each.applier.id))
            file = each.found.at.file if each.found.at else ""
            if (
                not new
                or each.found.id not in new.spared
                or any(other is each.applier or file in other.files for other in changed)
            ):
                failed.append(number)
        if changed and not failed:
            failed = list(range(len(self._needed)))
        in_files = [number for number in failed if number not in self._by_patch]
        if in_files:
            self._by_patch |= dict.fromkeys(in_files, "the build does not keep a mark in its file")
            return False
        self._give_up(failed)
        return True

    def _places_of_other_objects(self) -> set[Position | None]:
        """Find the documents from which an object comes that is not to be marked for good."""
        lasting = {(each.applier, each.found.id) for each in self._needed if each.is_lasting}
        return {
            found.at
            for each in self._everything
            for name, found in each.objects.items()
            if name not in each.spared and (each, name) not in lasting
        }

    def _check_file(self, needed: NeededMark, elsewhere: set[Position | None]) -> None:
        at = needed.found.at
        if not needed.is_lasting:
            raise CannotMark("it needs the mark only for the hand-over")
        if at is None or at.file not in needed.applier.resources:
            raise CannotMark(UNKNOWN_FILE)
        if at in elsewhere:
            raise CannotMark("an object that is not imported comes from the same lines")
        self._file(at.file).check(at, needed.found.id.kind)

    def _add_patches(
        self, applier: Original, needed: Sequence[NeededMark], files: dict[str, bytes]
    ) -> None:
        at = applier.manifest.at
        if applier in self._imported:
            patches = [patch_for_all()]
        elif all(each.imported.split_from for each in needed):
            objects = [each.found.id for each in needed]
            patches = patches_for(objects, {each.imported.namespace for each in needed})
        else:
            raise CannotEdit
        if at is None or "sops" in applier.manifest.body:
            raise CannotEdit
        stored = split_sections(self._read(at.file))
        index = stored.index(section_at(stored, at.line))
        sections = split_sections(files.get(at.file) or self._read(at.file))
        text = sections[index].text
        for patch in patches:
            text = _with_patch(EditableDocument(text), patch)
        sections[index] = sections[index]._replace(text=text)
        files[at.file] = join_sections(sections)

    def _give_up(self, numbers: Sequence[int]) -> None:
        for number in numbers:
            each = self._needed[number]
            self.obstacles.setdefault(each.imported, _cannot(each, self._by_patch[number]))


def _with_patch(document: EditableDocument, patch: Body) -> str:
    spec = dig(document.value, "spec")
    if not isinstance(spec, dict):
        raise CannotEdit
    if "patches" in spec:
        return document.with_item(("spec", "patches"), patch)
    return document.with_key(("spec",), "patches", [patch])


def _is_changed(old: Original, built: Mapping[tuple[str, ObjectId], Original]) -> bool:
    """Whether a Kustomization would build anything else than before, marks aside."""
    new = built.get((old.cluster, old.id))
    if new is None or new.objects.keys() != old.objects.keys():
        return True
    pairs = ((old.objects[name].body, found.body) for name, found in new.objects.items())
    return any(was != now and _unmarked(was) != _unmarked(now) for was, now in pairs)


def _unmarked(body: Body) -> Body:
    metadata = mapping_at(without_marks(body), "metadata")
    return {**body, "metadata": {key: value for key, value in metadata.items() if value}}


def _cannot(needed: NeededMark, reason: str) -> Obstacle:
    cause = f"{needed.found.id} needs the prune mark first, and cannot get it: {reason}"
    return Obstacle(cause, f"mark it by hand, or {STAYS}")
