"""The promotions in a change, and those that skip a stage."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from render.diagnostics import Position, Problems
from render.estate.pins.record import RECORD, Pin
from render.estate.promotion.stages import Stages
from render.estate.read import read_platform, read_sources
from render.files.paths import is_within, join
from render.files.snapshot import Snapshot
from render.kube.marks import ENVIRONMENT, PROJECT
from render.kube.objects import ObjectId, labels, object_id
from render.layout import PINS, RENDERED, RENDERED_CLUSTERS, pin_folder
from render.predict.verdict import Change, Finding, FindingCode, Promotion, Severity, Verdict
from render.workspace.excerpt import Excerpt, ProjectIndex
from render.yaml.reader import read_documents
from render.yaml.search import read_loosely


def with_promotions(
    verdict: Verdict, base: Snapshot, head: Snapshot, root: str
) -> tuple[Verdict, list[str]]:
    """Add the promotions of the estate in the folder `root`, and `stage-skipped`; and remark."""
    keys = _changed_pins(base, head, root)
    if not keys:
        return verdict, []
    files = Excerpt(ProjectIndex(head, root), {name for _, name in keys})
    after = Stages(files, read_platform(files), {})
    pins = [after.pin(stage, name) for stage, name in keys if after.is_pinned(stage)]
    new = [pin for pin in pins if pin]
    before = _stages_before(ProjectIndex(base, root), new, after)
    clusters = _clusters_reached(verdict.changes, root)

    promotions, remarks = [], []
    skipped: list[Finding] = []
    for pin in new:
        if before and _moved_with_its_stage(pin, before, after):
            continue
        old = before.sound_pin(pin.environment, pin.project) if before else None
        promotions.append(_promotion(pin, old))
        remarks += _remarks_on_ending(old, pin)
        earlier = after.environments[pin.environment].promote_from or ""
        if before and _skips(pin, old, before, earlier):
            reached = clusters[pin.environment, pin.project]
            skipped += _stage_skipped(pin, earlier, reached, head, root)

    ranks = list(Severity)
    findings = sorted((*verdict.findings, *skipped), key=lambda one: ranks.index(one.severity))
    all_promotions = (*verdict.promotions, *promotions)
    return replace(verdict, findings=tuple(findings), promotions=all_promotions), remarks


def _changed_pins(base: Snapshot, head: Snapshot, root: str) -> list[tuple[str, str]]:
    """List the stage and the Project of each record that is new or different."""
    changed = []
    for stage in head.children(join(root, PINS)):
        for name in head.children(join(root, f"{PINS}/{stage}")):
            record = _record_path(root, stage, name)
            if record in head.paths and not _is_same_file(base, head, record):
                changed.append((stage, name))
    return sorted(changed)


def _is_same_file(base: Snapshot, head: Snapshot, path: str) -> bool:
    return path in base.paths and base.read(path).splitlines() == head.read(path).splitlines()


def _record_path(root: str, stage: str, name: str) -> str:
    return join(root, f"{pin_folder(stage, name)}/{RECORD}")


def _stages_before(index: ProjectIndex, pins: Sequence[Pin], after: Stages) -> Stages | None:
    """Open the base. None if its Platform is broken, so that nothing is known of what ran."""
    copied = {path for pin in pins for path in pin.content.files}
    problems = Problems()
    with problems:
        files = Excerpt(index, {pin.project for pin in pins}, also=copied)
        platform = read_platform(files)
        earlier = {after.environments[pin.environment].promote_from or "" for pin in pins}
        stages = Stages(files, platform, {})
        if not all(map(stages.is_pinned, earlier)):
            stages.projects = read_sources(files, problems)[1]
        return stages
    return None


def _moved_with_its_stage(pin: Pin, before: Stages, after: Stages) -> bool:
    for stage in before.environments.keys() - after.environments.keys():
        old = before.sound_pin(stage, pin.project)
        if old and (old.content, old.history) == (pin.content, pin.history):
            return True
    return False


def _promotion(pin: Pin, old: Pin | None) -> Promotion:
    history = pin.history
    had_fields = old.content.set_fields if old else ()
    reasons = [field.reason for field in pin.content.set_fields if field not in had_fields]
    keeps_files = old is not None and old.content.files == pin.content.files
    is_by_hand = keeps_files and bool(history.holds_back or (had_fields and history.reason))
    if history.reason and not (is_by_hand and history.revision):  # else an earlier rollback's
        reasons.insert(0, history.reason)
    source = history.revision[:8] if history.revision else history.promoted_from
    return Promotion(
        project=pin.project,
        environment=pin.environment,
        source=None if is_by_hand else source,
        approved_by=history.approved_by,
        reason="; ".join(dict.fromkeys(reasons)) or None,
    )


def _remarks_on_ending(old: Pin | None, pin: Pin) -> list[str]:
    """Tell the reviewer when a rollback, a hotfix or a pause ends."""
    if not old or not old.is_set_by_hand:
        return []
    ended = [reason for reason in old.reasons if reason not in pin.reasons]
    where = f"{pin.project} in {pin.environment}"
    return [f"This change ends what was set by hand for {where}: {reason}" for reason in ended]


def _skips(pin: Pin, old: Pin | None, before: Stages, earlier: str) -> bool:
    if pin.history.reason or (old and old.content.files == pin.content.files):
        return False
    if before.is_pinned(earlier):
        earlier_pin = before.sound_pin(earlier, pin.project)
        ran = earlier_pin.content if earlier_pin else None
    else:
        ran = before.specs(pin.project)
    return ran is None or ran.files != pin.content.files


def _clusters_reached(
    changes: Iterable[Change], root: str
) -> defaultdict[tuple[str, str], set[str]]:
    """Find the clusters on which an object changes, by environment and Project."""
    clusters: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for change in changes:
        if change.at is None or is_within(change.at.file, join(root, RENDERED)):
            found = labels(change.after or change.before or {})
            clusters[str(found.get(ENVIRONMENT)), str(found.get(PROJECT))].add(change.cluster)
    return clusters


def _stage_skipped(
    pin: Pin, earlier: str, clusters: Collection[str], head: Snapshot, root: str
) -> Iterator[Finding]:
    """Warn on each cluster that the promotion changes."""
    kustomization = _kustomization(pin, head, root) if clusters else None
    if not kustomization:
        return
    name, at = kustomization
    record = _record_path(root, pin.environment, pin.project)
    spec = read_documents(head.read(record), record)[0].locate("hash", key=True)
    for cluster in sorted(clusters):
        yield Finding(
            cluster,
            name,
            FindingCode.STAGE_SKIPPED,
            Severity.WARNING,
            message=f"gets specs that the stage before it, {earlier}, has not run yet.",
            fix=f"Merge the change to {earlier} first, then promote to {pin.environment}.",
            chain=(name,),
            at=at,
            advice="To skip a stage on purpose, promote with `--reason TEXT`.",
            spec=spec,
        )


def _kustomization(pin: Pin, head: Snapshot, root: str) -> tuple[ObjectId, Position] | None:
    clusters = join(root, RENDERED_CLUSTERS)
    for cluster in sorted(head.children(clusters)):
        path = f"{clusters}/{cluster}/{pin.environment}-{pin.project}.yaml"
        if path in head.paths:
            for body, at in read_loosely(head.read(path), path):
                return object_id(body), at
    return None
