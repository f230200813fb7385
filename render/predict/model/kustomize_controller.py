"""kustomize-controller's reconcile and finalizer.

Each function names its counterpart in internal/controller/kustomization_controller.go or in
github.com/fluxcd/pkg/ssa. What the marks and the spec decide is in flux/kustomization.py.
"""

from collections.abc import Iterable, Iterator

from render.flux.applier import ApplierSpec, Removal
from render.kube.kinds import KUSTOMIZATION, SERVICE_ACCOUNT, stage_of
from render.kube.objects import ObjectId
from render.predict.build.kustomize.builder import KustomizationBuilder
from render.predict.load.tree import Key
from render.predict.model import store
from render.predict.model.index import Copies
from render.predict.model.plan import Attempt
from render.predict.model.simulation import Reconciler, Simulation
from render.predict.model.state import Cause, Copy, Live, Loss, State, Status


def reconcile(simulation: Simulation, state: State, applier: Key, now: Attempt) -> None:
    """Mirrors reconcile: build, apply in stages, replace the inventory, prune."""
    state.status[applier] = Status.FAILED
    if now.objects is None:
        return
    objects = simulation.objects(now)
    stages: list[dict[Key, Copy]] = [{}, {}, {}]
    for key, desired in objects.items():
        stages[stage_of(key.id.group_kind)][key] = desired
    if not all(_apply_all(simulation, state, applier, now, stage) for stage in stages):
        return
    dropped = _inventory(state, applier, now) - objects.keys()
    state.inventory[applier] = frozenset(objects)
    state.applied.add(applier)
    if state.status[applier] is Status.FAILED:  # unless it has just changed its own spec
        state.status[applier] = Status.READY
    for key, live in _deletable(state, applier, now.spec, dropped, Removal.DROPPED):
        store.delete(simulation, state, Loss(Cause.PRUNED, (applier, key), live, now.stale))


def finalize(simulation: Simulation, state: State, applier: Key, now: Attempt) -> None:
    """Mirrors finalize, which reads the live spec and waits for no dependency."""
    own, inventory = state.lost[applier], _inventory(state, applier, now)
    sure = not _may_lose_account(simulation, applier, now)
    for key, live in _deletable(state, applier, now.spec, inventory, Removal.APPLIER_DELETED):
        loss = Loss(Cause.FINALIZED, (*own.chain, key), live, own.stale, sure)
        store.delete(simulation, state, loss)


def _may_lose_account(simulation: Simulation, applier: Key, now: Attempt) -> bool:
    """Mirrors CanImpersonate: if its ServiceAccount goes first, the finalizer prunes nothing."""
    name = str(now.spec.fields.get("serviceAccountName"))
    account = Key(ObjectId(*SERVICE_ACCOUNT, applier.id.namespace, name), applier.remote)
    plan = simulation.plan
    return account not in plan.head.owners and any(
        not copy.spared for copy in plan.base.owners.get(account, {}).values()
    )


def _inventory(state: State, applier: Key, now: Attempt) -> set[Key]:
    """An inventory does not record the cluster, so it follows a change of `kubeConfig`."""
    return {Key(key.id, now.target) for key in state.inventory.get(applier, ())}


def _apply_all(
    simulation: Simulation, state: State, applier: Key, now: Attempt, stage: Copies
) -> bool:
    """Mirrors ApplyAll: a dry run of every object, in which force deletes, then the writes."""
    writes, forced, refused = [], [], []
    for key, desired in stage.items():
        live = state.copy(key)
        if now.spec.skips(live.body if live else None, desired.body):
            continue
        writes.append(key)
        refusal = store.dry_run(simulation, state, key, desired)
        if refusal and refusal.invalid and live and now.spec.forces(live.body, desired.body):
            forced.append((key, live, refusal))
            refusal = simulation.plan.refusal(key, None, desired)
        if refusal and refusal.sure:
            refused.append((key, refusal))
    for key, live, refusal in sorted(forced, key=lambda entry: entry[0]):
        # Another object's refusal cancels the dry runs that have not started yet.
        sure = refusal.sure and all(other == key for other, _ in refused)
        loss = Loss(Cause.FORCED, (applier, key), live, now.stale, sure, refusal)
        store.delete(simulation, state, loss)
    if refused:
        state.refused[applier] = tuple(sorted(refused, key=lambda entry: entry[0]))
        return False
    for key in writes:  # all Kustomizations share one field manager, so the last one wins
        live, desired = state.copy(key), stage[key]
        new = simulation.plan.updated(now, key, live, desired) if live else desired
        store.persist(simulation, state, key, Live(new, applier))
    return True


def _deletable(
    state: State, applier: Key, spec: ApplierSpec, keys: Iterable[Key], removal: Removal
) -> Iterator[tuple[Key, Copy]]:
    """Mirrors deleteObjects and Delete, which look at the live object alone."""
    for key in store.in_deletion_order(keys):
        live = state.live.get(key)
        if live and live.owner == applier and spec.deletes(live.copy.body, removal):
            yield key, live.copy


RECONCILER = Reconciler(KUSTOMIZATION, KustomizationBuilder, reconcile, finalize)
