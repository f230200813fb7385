"""`not-analysed`: a changed object ends up in a build, which does not show its new content.

Like `unread_files.py`, it starts from what changes, so it holds for a build that could not be made.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from render.flux.sources import without_access
from render.kube.entries import entries_of
from render.kube.fillers import VALUE_KINDS, all_filled, fills, spellings
from render.kube.kinds import HELM_RELEASE
from render.kube.objects import Body, mapping_at
from render.predict.build.builder import Absent
from render.predict.build.kustomize.postbuild.variables import is_filled_elsewhere
from render.predict.build.outcome import Opaque, unseen_objects
from render.predict.findings.unread import causes_of, report
from render.predict.findings.wording import finding, listed
from render.predict.load.tree import Applier, Key
from render.predict.model.result import ClusterResult, ObjectResult
from render.predict.sources.fetched import is_fetched
from render.predict.verdict import Action, Finding, FindingCode, Severity

_CARRIED_OUT = (Action.CREATED, Action.CONFIGURED, Action.RECREATED, Action.DELETED)
_ADDRESS = ("url", "ref", "endpoint", "bucketName", "prefix")


def input_not_shown(result: ClusterResult) -> Iterator[Finding]:
    readers = _readers(result)
    still_filled = cache(lambda: all_filled(body for _, body in result.staying()))
    for key, changed in result.objects.items():
        if changed.action not in _CARRIED_OUT:
            continue
        for filled in result.filled_from(key):
            unshown = [
                by for by in readers.get(filled, ()) if not _shows(result, by, filled, changed)
            ]
            if unshown and _content(result.base.body(key)) != _content(result.head.body(key)):
                is_gone = not changed.after and still_filled().isdisjoint(spellings(filled.id))
                yield _unread(result, changed, filled, unshown, is_gone)


def source_changed(result: ClusterResult) -> Iterator[Finding]:
    """Warn where a source moves, and files at hand stood in for what it will serve."""
    assumed = {
        Key(version.spec.source, key.remote)
        for key, version in result.head.appliers.items()
        if version.spec.source and _is_from_a_checkout(version.applier)
    }
    for key, changed in result.objects.items():
        if not (changed.before and changed.after) or assumed.isdisjoint(result.filled_from(key)):
            continue
        old, new = (mapping_at(copy.body, "spec") for copy in (changed.before, changed.after))
        if moved := [field for field in _ADDRESS if old.get(field) != new.get(field)]:
            yield finding(
                result,
                key,
                FindingCode.NOT_ANALYSED,
                Severity.WARNING,
                f"gets a new {' and '.join(moved)}. Flux will apply, and prune by, whatever is "
                "there, which need not be this tree.",
                "Run `render diff` against a checkout of the new source.",
            )


def _is_from_a_checkout(applier: Applier) -> bool:
    origins = list(applier.inputs.origins) if applier.inputs else []
    is_published = applier.key.id.group_kind == HELM_RELEASE and not origins
    return not (isinstance(applier.build, Opaque) or is_published or any(map(is_fetched, origins)))


def _readers(result: ClusterResult) -> dict[Key, list[Key]]:
    """Map each object to the appliers that name it on both sides."""
    found = defaultdict(list)
    for key in sorted(result.base.appliers.keys() & result.head.appliers.keys()):
        old, new = (side.appliers[key].spec for side in (result.base, result.head))
        for name in filter(None, {old.source, *old.reads} & {new.source, *new.reads}):
            for spelling in spellings(name):
                found[Key(spelling, key.remote)].append(key)
    return found


def _unread(
    result: ClusterResult, changed: ObjectResult, filled: Key, readers: list[Key], is_gone: bool
) -> Finding:
    key = changed.key
    message = f"changes what is in {filled}, which Git does not show"
    if filled == key:
        message = f"{'changes' if changed.after else 'is deleted'}, and that is not analysed"
    what = "values or variables" if filled.id.group_kind in VALUE_KINDS else "files"
    is_risky = is_gone or any(_may_lose_claims(result, by, key) for by in readers)
    return report(
        result,
        key,
        f"{message}. The {what} of {listed(readers, 3)} come from there.",
        causes_of(*(result.head.appliers[by] for by in readers)),
        "Check that no name, size or switch of a PVC is among what changes.",
        is_risky=is_risky,
    )


def _shows(result: ClusterResult, reader: Key, filled: Key, changed: ObjectResult) -> bool:
    """Tell whether the reader's build takes the change in, or it has a finding of its own."""
    old, new = (side.appliers[reader].applier for side in (result.base, result.head))
    if filled.id.group_kind not in VALUE_KINDS:
        has_files = new.inputs and any(new.inputs.origins) and not unseen_objects(new.build)
        return filled == changed.key or old.inputs != new.inputs or bool(has_files)
    if filled != changed.key or filled not in new.reads:
        return False
    if changed.after:
        return not is_filled_elsewhere(changed.after.body)
    return new.reads[filled] is Absent.OBJECT


def _content(body: Body) -> object:
    """Pick what an object passes on, or what decides that."""
    return entries_of(body), fills([body]), without_access(mapping_at(body, "spec"))


def _may_lose_claims(result: ClusterResult, reader: Key, changed: Key) -> bool:
    """Tell whether it holds a release's values, or a variable that names data."""
    if reader.id.group_kind == HELM_RELEASE:
        return changed.id.group_kind in VALUE_KINDS and changed in result.head.owners
    applied = result.head.appliers[reader].objects
    return any("${" in str(key) and result.owns_data(result.head.body(key)) for key in applied)
