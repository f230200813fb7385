"""`backup-reduced`: the backups that will run for some kept data are weaker than before."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from render.kube.backups import Backup, Backups, claim_named_by, is_saver, stand_in
from render.kube.kinds import CLAIM, HELM_RELEASE, NAMESPACE
from render.kube.marks import (
    BACKUP_PAUSED,
    BACKUP_RELEASE,
    Durability,
    durability_of,
    is_retired,
)
from render.kube.objects import Body, ObjectId, annotations, group_kind
from render.kube.schedules import longest_gap, shortest_span
from render.predict.findings.wording import finding, is_kept, its_data, listed
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult
from render.predict.verdict import Finding, FindingCode, Severity
from render.text import plural

_RANKS = {Durability.KEPT: 1, Durability.RECOVERABLE: 2, Durability.IRREPLACEABLE: 3}
# Months and weeks differ in length, so one schedule's history may be a little below another's.
_SAME_HISTORY = 0.9
_WEEK = 7 * 24 * 3600
_FIX = "Undo the edit of the claim's `durability` or `backup`, its class, or the patch."
_ADVICE = (
    "`keep` counts runs, so raise it with the runs a day. The next run deletes what `keep` no "
    "longer covers, and a new `repository` starts empty. If the claim is to go, merge `retire: "
    "<reason>` on it. Otherwise save the snapshots that you still need, and accept this finding."
)


class _Data(NamedTuple):
    """A piece of kept data that both sides have."""

    key: Key
    before: Body
    after: Body
    declared_by: Key
    """The object in Git that says how it is kept: itself, or the release whose chart makes it."""


def backup_reduced(result: ClusterResult) -> Iterator[Finding]:
    """Compare each side's backups in Git: a CronJob changes even if Flux skips its claim."""
    for remote in sorted(_remotes_to_compare(result)):
        base = {key: result.base.body(key) for key in result.base.owners if key.remote == remote}
        head = {key: result.head.body(key) for key in result.head.owners if key.remote == remote}
        old, new = Backups(base.values()), Backups(head.values())
        for data in _kept_data(base, head):
            before, after = _running(old, data.before), _running(new, data.after)
            reductions = [*_lower_durability(data)]
            # A recovery leaves out what cannot be suspended.
            if after or BACKUP_PAUSED not in annotations(data.after):
                reductions += _weaker_backups(before, after)
            if not reductions:
                continue
            declared = (base[data.declared_by], head[data.declared_by])
            found = finding(
                result,
                data.key,
                FindingCode.BACKUP_REDUCED,
                Severity.ERROR,
                f"has weaker backups of {its_data(data.before)}: {listed(reductions)}.",
                _FIX,
                intended="retired" if any(map(is_retired, declared)) else None,
                advice=_ADVICE,
            )
            yield found if found.at else replace(found, at=result.position(data.declared_by))


def _remotes_to_compare(result: ClusterResult) -> set[str]:
    remotes = set()
    for key, changed in result.objects.items():
        if changed.before and (is_saver(changed.before.body) or is_kept(changed.before.body)):
            remotes.add(key.remote)
    return remotes


def _kept_data(base: Mapping[Key, Body], head: Mapping[Key, Body]) -> Iterator[_Data]:
    """Find what the base keeps and the head still has. Other findings tell of what goes."""
    of_charts = {}
    for key, body in base.items():
        kind = key.id.group_kind
        claim, release = claim_named_by(body), annotations(body).get(BACKUP_RELEASE)
        if claim and release:
            namespace = key.id.namespace
            claim_key = Key(ObjectId(*CLAIM, namespace, claim), key.remote)
            of_charts[claim_key] = Key(ObjectId(*HELM_RELEASE, namespace, str(release)), key.remote)
        elif key in head and is_kept(body) and kind not in (NAMESPACE, HELM_RELEASE) and not claim:
            yield _Data(key, body, head[key], key)
    for key, release in sorted(of_charts.items()):
        if release in base and release in head:
            unseen = stand_in(key.id.namespace, key.id.name)
            yield _Data(key, base.get(key, unseen), head.get(key, unseen), release)


def _running(backups: Backups, data: Body) -> list[Backup]:
    """List the backups that run, or that the specs have suspended for now."""
    is_paused = BACKUP_PAUSED in annotations(data)
    return [backup for backup in backups.of(data) if backup.runs or is_paused]


def _lower_durability(data: _Data) -> Iterator[str]:
    was, now = durability_of(data.before), durability_of(data.after)
    if was not in _RANKS or group_kind(data.before) != CLAIM:
        return
    if now not in _RANKS or _RANKS[now] < _RANKS[was]:
        yield f"its durability drops from {was} to {now or 'none'}"


def _weaker_backups(before: Sequence[Backup], after: Sequence[Backup]) -> list[str]:
    if before and not after:
        return ["its backups stop"]
    reductions = []
    for old in before:
        successors = [new for new in after if new.destination == old.destination]
        if successors:
            faults = [list(_weaker_terms(old, new)) for new in successors]
            reductions += faults[0] if all(faults) else []
        elif len(after) < len(before):
            reductions.append("it loses one of its repositories")
        else:
            reductions.append("its repository changes")
    return list(dict.fromkeys(reductions))


def _weaker_terms(old: Backup, new: Backup) -> Iterator[str]:
    if old.keep is None or new.keep is None:
        return
    if new.keep < old.keep:
        yield f"the next run keeps {plural(new.keep, 'snapshot')} of {old.keep}"
    elif old.schedule != new.schedule and old.keeps_last_runs and new.keeps_last_runs:
        history = shortest_span(old.schedule, old.keep)
        new_history = shortest_span(new.schedule, new.keep)
        gap = longest_gap(new.schedule)
        if 0 < new_history < history * _SAME_HISTORY:
            yield f"its snapshots reach back {_duration(new_history)}, not {_duration(history)}"
        elif history and gap > max(history, _WEEK):
            yield f"up to {_duration(gap)} pass between two backups"


def _duration(seconds: int) -> str:
    for unit, length in (("day", 24 * 3600), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return plural(round(seconds / length), unit)
    return plural(seconds, "second")
