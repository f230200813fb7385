"""The model by itself, on a transition that a test may have corrected as `--live` would."""

from dataclasses import replace

from render.kube.objects import object_id
from render.predict.build.outcome import Manifest
from render.predict.load.tree import Key, Observed
from render.predict.model.plan import Plan
from render.predict.model.result import ClusterResult
from render.predict.model.simulation import Simulation
from tests.support.loading import transitions
from tests.support.releases import with_chart
from tests.support.trees import config


def key_of(body, remote=""):
    return Key(object_id(body), remote)


def manifests(*bodies):
    return {object_id(body): Manifest(object_id(body), body) for body in bodies}


def names(keys):
    return {key.id.name for key in keys}


def transition(base, head, **fields):
    [loaded] = transitions(with_chart(base), with_chart(head))
    return replace(loaded, **fields)


def result_of(base, head, **fields):
    return ClusterResult(transition(base, head, **fields))


def simulation_of(base, head):
    plan = Plan(transition(base, head))
    return Simulation(plan, plan.attempts, plan.copies)


def actions(result):
    return {key.id.name: changed.action for key, changed in result.objects.items()}


def observed(**fields):
    """A cluster that shows nothing but these fields."""
    tables = ("lists", "listed_by", "unowned", "labelled", "drift", "behind", "ahead")
    empty = {name: {} for name in tables} | {"inventoried": set(), "edited": set()}
    return Observed(context="prod", forbidden=(), **empty | fields)


READS = {"postBuild": {"substituteFrom": [{"kind": "ConfigMap", "name": "vars"}]}}


def variables(value):
    return config("vars", value=value, namespace="flux-system")
