"""The controllers that are modelled, and one step of any of them."""

from render.predict.load.tree import Key
from render.predict.model import (
    helm_controller,
    kustomize_controller,
    resource_set_controller,
    store,
)
from render.predict.model.simulation import Simulation
from render.predict.model.state import State, Status

RECONCILERS = {
    reconciler.kind: reconciler
    for reconciler in (
        kustomize_controller.RECONCILER,
        helm_controller.RECONCILER,
        resource_set_controller.RECONCILER,
    )
}
BUILDERS = {kind: reconciler.builder for kind, reconciler in RECONCILERS.items()}


def step(simulation: Simulation, state: State, applier: Key) -> None:
    """Reconcile one applier, or finalize it if it has been deleted."""
    reconciler = RECONCILERS[applier.id.group_kind]
    attempt = simulation.attempt(state, applier)
    state.due.discard(applier)
    state.refused.pop(applier, None)
    if state.status[applier] is not Status.DELETING:
        reconciler.reconcile(simulation, state, applier, attempt)
        return
    reconciler.finalize(simulation, state, applier, attempt)
    del state.status[applier]
    state.inventory.pop(applier, None)
    store.remove(simulation, state, applier)
