"""Work out the edits that add the missing prune marks, and check them by building again."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from render.diagnostics import Position
from render.files.edited import EditedSnapshot
from render.files.snapshot import Snapshot
from render.kube.kinds import KUSTOMIZATION
from render.kube.objects import ObjectId
from render.predict.audit import Audit, audit
from render.predict.build.outcome import Manifest, known_objects
from render.predict.findings.audit.risks import BY_FIX
from render.predict.findings.audit.survey import Survey
from render.predict.findings.wording import project_of
from render.predict.load.tree import Key
from render.predict.options import Options
from render.predict.verdict import Finding, FindingCode, Severity
from render.workspace.marks.manifest_file import (
    UNKNOWN_FILE,
    CannotMark,
    ManifestFile,
    marked_forms,
)

_MISSING_MARK = (
    FindingCode.UNPROTECTED,
    FindingCode.NAMESPACE_UNPROTECTED,
    FindingCode.CRD_UNPROTECTED,
)

Name = tuple[str, ObjectId]
"""An object and its cluster, as findings give them."""


class Applied(NamedTuple):
    """One object in the build of one applier."""

    cluster: str
    applier: Key
    id: ObjectId

    @property
    def name(self) -> Name:
        return self.cluster, self.id


@dataclass(frozen=True)
class PlannedMarks:
    files: Mapping[str, bytes]
    """The new content of each file to write."""
    marked: int
    """How many objects gain the mark."""
    left: int
    """How many need it still."""
    audit: Audit
    """Of the tree once the files are written. Its fixes say why a mark could not be."""


def plan_marks(tree: Snapshot, options: Options, on_disk: Callable[[str], bytes]) -> PlannedMarks:
    """Plan the edits. `on_disk` gives a file as it is stored, or raises CannotMark."""
    before = audit(tree, options)
    built = _built(before)
    file = cache(lambda path: ManifestFile(on_disk(path)))
    wanted: dict[Applied, Position] = {}
    refused: dict[Name, str] = {}
    for survey, key, applied in _unmarked(before):
        try:
            at = _source(survey, key, applied.applier, built.get(applied))
            file(at.file).check(at, key.id.kind)
            wanted[applied] = at
        except CannotMark as reason:
            refused[applied.name] = str(reason)

    while wanted:  # each round but the last gives up an edit
        places = set(wanted.values())
        files = marked_files(places, file)
        after = audit(EditedSnapshot(tree, files), options)
        faults = dict(_faults(built, _built(after), wanted, _disposable(before)))
        if not faults:
            marked = {one.name for one, found in built.items() if found.at in places}
            return PlannedMarks(files, len(marked), len(refused), _explained(after, refused))
        refused |= {one.name: faults[at] for one, at in wanted.items() if at in faults}
        wanted = {one: at for one, at in wanted.items() if at not in faults}
    return PlannedMarks({}, 0, len(refused), _explained(before, refused))


def marked_files(
    places: Iterable[Position], file: Callable[[str], ManifestFile]
) -> dict[str, bytes]:
    """Give the new content of each file that has one of the objects."""
    by_file: dict[str, set[Position]] = {}
    for at in places:
        by_file.setdefault(at.file, set()).add(at)
    return {path: file(path).marked(by_file[path]) for path in sorted(by_file)}


def _to_mark(finding: Finding) -> Name | None:
    """Name what a finding asks to mark. Its chain leads from the applier, by that, to the data."""
    asks = finding.code in _MISSING_MARK and finding.severity is not Severity.NOTE
    return (finding.cluster, finding.chain[1]) if asks else None


def _unmarked(found: Audit) -> Iterator[tuple[Survey, Key, Applied]]:
    named = set(map(_to_mark, found.verdict.findings))
    for survey in found.surveys:
        keys = {
            key for key in survey.tree.owners if (survey.result.cluster_of(key), key.id) in named
        }
        places = (place for key in survey.precious for place in survey.prunable_containers(key))
        keys.update(map(survey.in_git, places))
        for key in sorted(set(map(survey.in_git, keys))):
            for owner, copy in survey.owners(key).items():
                if not copy.spared:
                    yield survey, key, Applied(survey.result.cluster_of(key), owner, key.id)


def _source(survey: Survey, key: Key, owner: Key, found: Manifest | None) -> Position:
    """Find where a mark for the object belongs. Raises CannotMark."""
    if found is None:
        raise CannotMark(f"{owner} generates it, so the mark belongs in its template")
    if project := project_of(found.body):
        raise CannotMark(f"it is rendered from Project {project}, whose spec decides its marks")
    if survey.spec(owner).skips(found.body, found.body):
        raise CannotMark("Flux skips it, so the mark would never reach the cluster")
    if not found.at:
        raise CannotMark(UNKNOWN_FILE)
    return found.at


def _built(found: Audit) -> dict[Applied, Manifest]:
    """Give what Kustomizations build. A chart has no file to edit, and may draw new values."""
    return {
        Applied(survey.result.cluster_of(Key(id, version.target)), applier, id): manifest
        for survey in found.surveys
        for applier, version in survey.tree.appliers.items()
        if applier.id.group_kind == KUSTOMIZATION
        for id, manifest in known_objects(version.build).items()
    }


def _disposable(found: Audit) -> set[Name]:
    return {(one.cluster, one.id) for one in found.holdings if one.disposable}


def _faults(
    before: Mapping[Applied, Manifest],
    after: Mapping[Applied, Manifest],
    wanted: Mapping[Applied, Position],
    disposable: set[Name],
) -> Iterator[tuple[Position, str]]:
    """List the edits to give up, with the reason. A change that none explains condemns all."""
    edited = set(wanted.values())
    for one in sorted(before.keys() | after.keys()):
        old, new = before.get(one), after.get(one)
        at = old.at if old and old.at in edited else None
        if old and new and old.body == new.body:
            if one in wanted:
                yield wanted[one], "the build drops a mark in its file, as a patch may"
        elif not (at and old and new and new.body in marked_forms(old.body)):
            reason = f"a trial build with the marks also changed {one.id}"
            yield from ((place, reason) for place in edited)
            return
        elif one.name in disposable:
            yield at, f"{one.id} comes from the same lines, and is meant to be pruned"


def _explained(found: Audit, refused: Mapping[Name, str]) -> Audit:
    def explained(finding: Finding) -> Finding:
        name = _to_mark(finding)
        if name is None or name not in refused:
            return finding
        why_not = f"`--fix` cannot: {refused[name]}."
        return replace(finding, fix=finding.fix.replace(BY_FIX, why_not))

    findings = tuple(map(explained, found.verdict.findings))
    return replace(found, verdict=replace(found.verdict, findings=findings))
