"""What `audit --live` adds: marks that have not landed, data outside Git, and the last backups."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from render.flux.applier import Removal
from render.flux.controllers import controller_of, is_release
from render.flux.markers import without_marks
from render.graph import reachable
from render.kube import kinds
from render.kube.backups import is_our_cron_job
from render.kube.marks import BACKUP_SUFFIX, durability_of
from render.kube.objects import Body, ObjectId, dig, list_at, named_owners
from render.kube.stateful_sets import is_replica_claim
from render.predict.findings import live
from render.predict.findings.audit.risks import container_code
from render.predict.findings.audit.survey import Survey
from render.predict.findings.helm import releases
from render.predict.findings.loss import deleted
from render.predict.findings.stuck import stopped
from render.predict.findings.wording import finding, why_disposable
from render.predict.load.tree import NOBODY, Key
from render.predict.model.result import ClusterResult
from render.predict.model.state import Copy
from render.predict.start.live.field_managers import as_the_finalizer_sees_it
from render.predict.verdict import Finding, FindingCode, Severity

NEVER = "never"
_ON_CATCHING_UP = (deleted.data_loss, releases.release_uninstalled, stopped.apply_rejected)


class LiveSurvey:
    def __init__(self, survey: Survey, catching_up: ClusterResult) -> None:
        """`catching_up` is the change from the cluster as it is to the tree."""
        assert catching_up.observed
        self._survey, self._catching_up, self._observed = survey, catching_up, catching_up.observed
        self.outside_git = {
            Key(name): body
            for objects in self._observed.lists.values()
            for name, body in objects.items()
            if Key(name) not in survey.tree.owners and self._is_data(name, body)
        }
        """The data on the cluster that the tree does not build."""

    def _is_data(self, name: ObjectId, body: Body) -> bool:
        """A bound volume is its claim's data, and a claim counts even if its volume outlives it."""
        if name.group_kind == kinds.VOLUME:
            return dig(body, "status", "phase") in ("Released", "Failed")
        if name.group_kind in (kinds.CRD, kinds.STATEFUL_SET):
            return False
        if any(dig(one, "kind") == "Pod" for one in list_at(body, "metadata", "ownerReferences")):
            return False  # an ephemeral volume
        return name.group_kind == kinds.CLAIM or self._survey.result.owns_data(body)

    def listing(self) -> Iterator[tuple[Key, Body, Key | None, str | None]]:
        """List the data outside Git, each with its manager, and why it may go."""
        for key, body in self.outside_git.items():
            yield key, body, self.manager(key), self.disposable(key)

    def manager(self, key: Key) -> Key | None:
        """Find the nearest thing in Git that applied the object, or that made it."""
        tree, makers = self._survey.tree, reachable([key], self._makers)
        return next((one for one in makers if one in tree.owners or one in tree.appliers), None)

    def _makers(self, key: Key) -> Iterator[Key]:
        body, name = self._observed.find(key) or {}, key.id
        yield from (one for one in self._catching_up.base.owners.get(key, ()) if one != NOBODY)
        yield from map(Key, self._observed.listed_by.get(name, ()))
        yield from map(Key, named_owners(name, body))
        sets = self._observed.lists.get(kinds.STATEFUL_SET, {})
        for other in sets if name.group_kind == kinds.CLAIM else ():
            if other.namespace == name.namespace and is_replica_claim(sets[other], name):
                yield Key(other)

    def findings(self) -> Iterator[Finding]:
        yield from live.kinds_forbidden(self._catching_up)
        yield from self._on_catching_up()
        for key in self._guarding:
            yield from self._marks_of(key)
        for key in self.outside_git:
            if key not in self._catching_up.risks:
                yield from self._outside_git(key)
        yield from self._never_backed_up()
        yield from self._appliers_behind()

    def _on_catching_up(self) -> Iterator[Finding]:
        for check in _ON_CATCHING_UP:
            for found in check(self._catching_up):
                message = f"{found.message} That happens when Flux catches up with this tree."
                yield replace(found, message=message)

    def _never_backed_up(self) -> Iterator[Finding]:
        for key in self._survey.precious:
            if self.last_backup(key) == NEVER:
                message = "has never been backed up: its backup CronJob has not succeeded once."
                fix = f"Look at its Jobs: `kubectl get cronjobs,jobs -n {key.id.namespace}`."
                yield self._finding(key, FindingCode.BACKUP_REDUCED, Severity.WARNING, message, fix)

    def _appliers_behind(self) -> Iterator[Finding]:
        for key, why in self._observed.behind.items():
            message, fix = f"has not caught up: {why}.", "Merge no removal from it until it has."
            yield self._finding(key, FindingCode.CHANGE_SKIPPED, Severity.WARNING, message, fix)
        for key, before, after in self._catching_up.edits():
            if key in self._survey.tree.appliers and before.get("spec") != after.get("spec"):
                message = "has another spec on the cluster than in Git."
                fix = "Merge no removal that counts on its spec until Flux has applied it."
                yield self._finding(key, FindingCode.CHANGE_SKIPPED, Severity.WARNING, message, fix)

    def _marks_of(self, key: Key) -> Iterator[Finding]:
        """Compare an object's protection on the cluster with that in Git."""
        actual = self._observed.find(key)
        if actual is None:
            return
        for owner, copy in self._survey.owners(key).items():
            spec = self._survey.spec(owner)
            if not spec.deletes(without_marks(actual), Removal.DROPPED):
                continue
            as_seen = as_the_finalizer_sees_it(actual, controller_of(owner.id))
            if copy.spared and spec.deletes(as_seen, Removal.DROPPED):
                yield self._finding(
                    key,
                    FindingCode.MARK_NEVER_LANDS,
                    Severity.ERROR,
                    "is protected in Git, but not on the cluster. Removing it now deletes it.",
                    self._how_to_land(owner, actual, copy),
                )
            elif not copy.spared and not spec.deletes(actual, Removal.DROPPED):
                yield self._finding(
                    key,
                    FindingCode.CHANGE_SKIPPED,
                    Severity.WARNING,
                    "is marked on the cluster, but not in Git. Removing it now leaves it behind.",
                    f"If it is to go, wait until {owner} has taken the mark off.",
                )

    def _how_to_land(self, owner: Key, actual: Body, copy: Copy) -> str:
        if self._survey.spec(owner).skips(actual, copy.body):
            return (
                f"Merge `{copy.marks.prune}` without what makes Flux skip it, then put that back."
            )
        if controller_of(owner.id).corrects_drift or owner in self._observed.behind:
            return f"Wait until {owner} has applied the mark, and run this again."
        return live.UPGRADE_FIRST

    @cached_property
    def _guarding(self) -> set[Key]:
        """What a removal from Git would have to spare, for all data to stay."""
        survey = self._survey
        makers = filter(None, map(self.manager, self.outside_git))
        data = {*survey.data, *self.outside_git}
        found = data.union(*map(survey.result.containers, data))
        found.update(key for key in makers if is_release(key.id))
        return found | set(map(survey.in_git, found))

    def _outside_git(self, key: Key) -> Iterator[Finding]:
        survey, manager, body = self._survey, self.manager(key), self.outside_git[key]
        if manager is None:
            yield self._finding(
                key,
                FindingCode.ORPHANED,
                Severity.WARNING,
                "holds data that nothing in Git manages.",
                "Put it in Git with a prune mark.",
                "Data that is no longer needed must be deleted by hand.",
            )
        if self.disposable(key) or not survey.result.owns_data(body):
            return
        exposed = {place: container_code(place) for place in survey.prunable_containers(key)}
        if manager and survey.remover(manager) and self._goes_with(manager, key):
            exposed[manager] = FindingCode.UNPROTECTED
        for place, code in exposed.items():
            markable = survey.in_git(place)
            message = f"is not in Git, and goes with {markable}, which has no prune mark."
            fix = f"Annotate {markable} with `{survey.mark(markable)}`."
            found = self._finding(markable, code, Severity.ERROR, message, fix)
            yield replace(found, id=key.id, chain=(*found.chain, key.id))

    def _goes_with(self, manager: Key, key: Key) -> bool:
        body = self.outside_git[key]
        if manager in self._catching_up.base.owners.get(key, ()):
            return self._survey.spec(manager).deletes(body, Removal.APPLIER_DELETED)
        return bool(list_at(body, "metadata", "ownerReferences"))

    def disposable(self, key: Key) -> str | None:
        """An object with no annotation inherits the durability of its maker or its Namespace."""
        around = filter(None, (self.manager(key), *self._survey.result.containers(key)))
        bodies = (self.outside_git[key], *map(self._survey.tree.body, around))
        return next((why_disposable(body) for body in bodies if durability_of(body)), None)

    def last_backup(self, claim: Key) -> str | None:
        """Tell when its backup CronJob last succeeded; None if it has none, or that is unknown."""
        name = ObjectId(*kinds.CRON_JOB, claim.id.namespace, claim.id.name + BACKUP_SUFFIX)
        tree, job = self._survey.tree, Key(name, claim.remote)
        is_due = (
            claim.id.group_kind == kinds.CLAIM
            and job in tree.owners
            and is_our_cron_job(tree.body(job))
        )
        if not (is_due and kinds.CRON_JOB in self._observed.lists and self._observed.find(claim)):
            return None
        return str(dig(self._observed.find(Key(name)), "status", "lastSuccessfulTime") or NEVER)

    def _finding(
        self,
        key: Key,
        code: FindingCode,
        severity: Severity,
        message: str,
        fix: str,
        advice: str = "",
    ) -> Finding:
        return finding(self._survey.result, key, code, severity, message, fix, advice)
