"""The controllers that are modelled, and one step of any of them."""

from render.predict.load.tree import Key
from render.predict.model import store
from render.predict.model.helm_controller import HELM_CONTROLLER
from render.predict.model.kustomize_controller import KUSTOMIZE_CONTROLLER
from render.predict.model.resource_set_controller import RESOURCE_SET_CONTROLLER
from render.predict.model.simulation import Simulation
from render.predict.model.state import State, Status

CONTROLLERS = {
    controller.kind: controller
    for controller in (KUSTOMIZE_CONTROLLER, HELM_CONTROLLER, RESOURCE_SET_CONTROLLER)
}
BUILDERS = {kind: controller.builder for kind, controller in CONTROLLERS.items()}


def step(simulation: Simulation, state: State, applier: Key) -> None:
    controller, now = CONTROLLERS[applier.id.group_kind], simulation.generation(state, applier)
    state.due.discard(applier)
    state.refused.pop(applier, None)
    if state.status[applier] is not Status.DELETING:
        controller.reconcile(simulation, state, applier, now)
        return
    controller.finalize(simulation, state, applier, now)
    del state.status[applier]
    state.inventory.pop(applier, None)
    store.remove(simulation, state, applier)
