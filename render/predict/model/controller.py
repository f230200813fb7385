"""One step of kustomize-controller, and the API server's cascades.

Each function names its counterpart in internal/controller/kustomization_controller.go or in
github.com/fluxcd/pkg/ssa. A step changes the State that it is given, and nothing else.
"""

from collections.abc import Iterable

from render.kube.kinds import CRD, NAMESPACE
from render.predict.model.scene import Scene
from render.predict.model.spec import Dependency, Objects, Spec
from render.predict.model.state import Cause, Copy, Key, Live, Loss, Refusal, State, Status


def can_step(scene: Scene, state: State, actor: Key) -> bool:
    """Mirrors Reconcile: deletion comes first, then suspension, then dependencies."""
    if state.status[actor] is Status.DELETING:
        return True
    spec = scene.spec(state, actor)
    return not spec.suspend and all(is_ready(scene, state, d) for d in spec.dependencies)


def is_ready(scene: Scene, state: State, dependency: Dependency) -> bool:
    """Mirrors checkDependencies."""
    if dependency.on not in scene.plan.specs:
        return False
    if dependency.on not in scene.cast:
        first = scene.waits_for(dependency.on) if dependency.same_revision else ()
        return state.applied.issuperset(first)
    status = state.status.get(dependency.on)
    return status is Status.READY or (status is Status.BEHIND and not dependency.same_revision)


def step(scene: Scene, state: State, actor: Key) -> None:
    state.due.discard(actor)
    state.refused.pop(actor, None)
    act = _finalize if state.status[actor] is Status.DELETING else _reconcile
    act(scene, state, actor, scene.spec(state, actor))


def skips(live: Copy | None, desired: Copy) -> bool:
    """Mirrors shouldSkipApply."""
    return desired.excluded or (live is not None and (live.excluded or desired.if_not_present))


def forces(spec: Spec, live: Copy, desired: Copy, refusal: Refusal) -> bool:
    """Mirrors shouldForceApply. No kind is exempt, and the prune mark is not consulted."""
    return refusal.invalid and (spec.force or desired.forced or live.forced)


def _reconcile(scene: Scene, state: State, actor: Key, spec: Spec) -> None:
    """Mirrors reconcile: build, apply in stages, replace the inventory, prune."""
    state.status[actor] = Status.FAILED
    if spec.objects is None:
        return
    stages = scene.stages(spec, spec.objects)
    for stage in stages:
        if not _apply_all(scene, state, actor, spec, stage):
            return
    before = _inventory(state, actor, spec)
    state.inventory[actor] = inventory = frozenset(key for stage in stages for key in stage)
    state.applied.add(actor)
    if state.status[actor] is Status.FAILED:  # unless it has just changed its own spec
        state.status[actor] = Status.READY
    if spec.prune:
        _delete_all(scene, state, before - inventory, Cause.PRUNED, (actor,), spec.stale)


def _finalize(scene: Scene, state: State, actor: Key, spec: Spec) -> None:
    """Mirrors finalize, which reads the live spec and waits for no dependency."""
    if spec.deletes_inventory:
        loss = state.lost[actor]
        inventory = _inventory(state, actor, spec)
        _delete_all(scene, state, inventory, Cause.FINALIZED, loss.chain, loss.stale)
    del state.status[actor]
    state.inventory.pop(actor, None)
    _remove(scene, state, actor)


def _inventory(state: State, actor: Key, spec: Spec) -> set[Key]:
    """An inventory does not record the cluster, so it follows a change of `kubeConfig`."""
    return {
        key if key.remote == spec.target else Key(key.id, spec.target)
        for key in state.inventory.get(actor, ())
    }


def _apply_all(scene: Scene, state: State, actor: Key, spec: Spec, stage: Objects) -> bool:
    """Mirrors ApplyAll: a dry run of every object, in which force deletes, then the writes."""
    writes, forced, refused = [], [], []
    for key, desired in stage.items():
        live = state.live[key].copy if key in state.live else None
        if skips(live, desired):
            continue
        writes.append(key)
        refusal = _dry_run(scene, state, key, live, desired)
        if refusal and live and forces(spec, live, desired, refusal):
            forced.append((key, live, refusal))
            refusal = scene.plan.refusal(key, None, desired)
        if refusal and refusal.sure:
            refused.append((key, refusal))
    for key, live, refusal in sorted(forced, key=lambda entry: entry[0]):
        # Another object's refusal cancels the dry runs that have not started yet.
        sure = refusal.sure and all(other == key for other, _ in refused)
        _delete(scene, state, Loss(Cause.FORCED, (actor, key), live, spec.stale, sure, refusal))
    if refused:
        state.refused[actor] = tuple(sorted(refused, key=lambda entry: entry[0]))
        return False
    for key in writes:
        _write(scene, state, actor, spec, key, stage[key])
    return True


def _dry_run(
    scene: Scene, state: State, key: Key, live: Copy | None, desired: Copy
) -> Refusal | None:
    if live is None and state.lost:
        for container in scene.plan.containers(key):
            if container in state.lost and container not in state.live:
                fix = f"keep {container} in Git, or remove what needs it too"
                return Refusal(f"{container} is deleted", fix, invalid=False, missing=container)
    return scene.plan.refusal(key, live, desired)


def _write(scene: Scene, state: State, actor: Key, spec: Spec, key: Key, desired: Copy) -> None:
    """A server-side apply. All Kustomizations share one field manager, so the last one wins."""
    old = state.live.get(key)
    new = scene.plan.updated(spec, key, old.copy, desired) if old else desired
    state.live[key] = Live(new, actor)
    if old is None:
        _retry_failures(state, but=actor)
    if key in scene.cast and state.status.get(key) is not Status.DELETING:
        same = old and old.copy.body.get("spec") == new.body.get("spec")
        if not same:
            state.status[key] = Status.PENDING
            state.due.add(key)


def _delete_all(
    scene: Scene,
    state: State,
    keys: Iterable[Key],
    cause: Cause,
    chain: tuple[Key, ...],
    stale: bool,
) -> None:
    """Mirrors deleteObjects and Delete, which look at the live object alone."""
    for key in sorted(keys, key=lambda key: (key.id.group_kind in (NAMESPACE, CRD), key)):
        live = state.live.get(key)
        if live and live.owner == chain[-1] and not live.copy.spared:
            _delete(scene, state, Loss(cause, (*chain, key), live.copy, stale))


def _delete(scene: Scene, state: State, loss: Loss) -> None:
    """The API server's side: a Namespace or a CRD takes its objects along, marked or not."""
    key = loss.chain[-1]
    if key not in state.lost or (loss.sure and not state.lost[key].sure):
        state.lost[key] = loss
    if key in state.status:
        state.status[key] = Status.DELETING
        state.due.add(key)
        return
    _remove(scene, state, key, wake=loss.cause is not Cause.FORCED)
    if key.id.group_kind in (NAMESPACE, CRD):
        for inner in scene.plan.contents.get(key, ()):
            if live := state.live.get(inner):
                chain = (*loss.chain, inner)
                _delete(
                    scene, state, Loss(Cause.CONTAINED, chain, live.copy, loss.stale, loss.sure)
                )


def _remove(scene: Scene, state: State, key: Key, wake: bool = True) -> None:
    """Whoever still builds the object makes it again at its next interval."""
    state.live.pop(key, None)
    state.due.discard(key)
    if wake:
        _retry_failures(state)
        for holder in scene.plan.holders.get(key, ()):
            if holder in state.status and key in (scene.spec(state, holder).objects or ()):
                state.due.add(holder)


def _retry_failures(state: State, but: Key | None = None) -> None:
    state.due.update(actor for actor in state.refused if actor != but)
