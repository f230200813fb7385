"""A ResourceSet's inputs. Mirrors flux-operator's getInputs and inputs.Combine."""

import math
import re
import zlib
from itertools import product
from typing import Any, NamedTuple

from render.flux.resource_set import OPERATOR, ResourceSet
from render.kube.kinds import INPUT_PROVIDER
from render.kube.objects import Body, ObjectId, dig, labels, list_at, mapping_at
from render.predict.build.builder import Absent, BuildContext
from render.predict.build.outcome import Manifest
from render.predict.errors import BuildError, OpaqueError
from render.predict.unread import Obstacle

_MAX_PERMUTATIONS = 10_000


class InputSets(NamedTuple):
    sets: list[Body]
    unseen: list[str]
    """Why there may be more."""
    made_up_ids: list[str]
    """They stand for the `id` of each Static provider, which comes from its UID."""


def inputs_of(spec: ResourceSet, context: BuildContext) -> InputSets:
    """Raises BuildError where the operator stalls, and OpaqueError if no input is known."""
    providers, unseen = _providers(spec, context)
    offers = {spec.id: list(spec.inputs)}
    for name, provider in sorted(providers.items()):
        kind = dig(provider.body, "spec", "type")
        if kind == "Static":
            defaults = mapping_at(provider.body, "spec", "defaultValues")
            offers[name] = [{**defaults, "id": _checksum(str(name))}]
        else:
            unseen.append(f"its inputs from {name} are of type {kind}, which Git does not show")
    if unseen and (spec.permutes or not any(offers.values())):
        raise OpaqueError(Obstacle.ONLY_ON_CLUSTER, unseen[0])
    if not providers and not unseen and spec.inputs_from:
        unseen.append("its selector matches no input provider in this repository")
    ids = [offers[name][0]["id"] for name in offers if name != spec.id]
    offers = {name: [_from(name, one) for one in offer] for name, offer in offers.items()}
    if spec.permutes:
        return InputSets(_permutations(offers, spec.includes_empty_providers), unseen, ids)
    return InputSets([one for offer in offers.values() for one in offer], unseen, ids)


def _providers(
    spec: ResourceSet, context: BuildContext
) -> tuple[dict[ObjectId, Manifest], list[str]]:
    providers, unseen = {}, []
    for reference in spec.inputs_from:
        if named := dig(reference, "name"):
            name = ObjectId(*INPUT_PROVIDER, spec.id.namespace, str(named))
            if (found := context.find(name)) is Absent.OBJECT:
                raise BuildError(f"its inputs come from {name}, which does not exist")
            if found:
                providers[name] = found
            else:
                unseen.append(f"its inputs come from {name}, which is not in this repository")
        elif isinstance(selector := dig(reference, "selector"), dict):
            for name in context.names(INPUT_PROVIDER):
                found = context.find(name) if name.namespace == spec.id.namespace else None
                if isinstance(found, Manifest) and _selects(selector, labels(found.body)):
                    providers[name] = found
        else:
            raise BuildError("an entry of its inputsFrom has neither a name nor a selector")
    return providers, unseen


def _selects(selector: Body, found: Body) -> bool:
    def holds(rule: Any) -> bool:
        key, operator = str(dig(rule, "key")), str(dig(rule, "operator"))
        if operator in ("Exists", "DoesNotExist"):
            return (key in found) == (operator == "Exists")
        if operator in ("In", "NotIn"):
            return (found.get(key) in list_at(rule, "values")) == (operator == "In")
        raise BuildError("its selector has an operator other than In, NotIn, Exists, DoesNotExist")

    has_labels = mapping_at(selector, "matchLabels").items() <= found.items()
    return has_labels and all(map(holds, list_at(selector, "matchExpressions")))


def _from(provider: ObjectId, values: Body) -> Body:
    about = {"kind": provider.kind, "name": provider.name, "namespace": provider.namespace}
    return {**values, "provider": {"apiVersion": f"{OPERATOR}v1", **about}}


def _permutations(offers: dict[ObjectId, list[Body]], includes_empty: bool) -> list[Body]:
    """Combine one input of each provider, under that provider's name as a template spells it."""
    choices = [
        [("_".join(re.findall("[a-z0-9]+", name.name.lower())), *one) for one in enumerate(offer)]
        for name, offer in offers.items()
        if offer or includes_empty
    ]
    if math.prod(map(len, choices)) > _MAX_PERMUTATIONS:
        raise BuildError(f"its inputs have more than {_MAX_PERMUTATIONS} permutations")
    return [
        {key: values for key, _, values in chosen}
        | {"id": _checksum("/".join(f"{key}={index}" for key, index, _ in chosen))}
        for chosen in product(*choices)
        if chosen
    ]


def _checksum(text: str) -> str:
    return str(zlib.adler32(text.encode()))
