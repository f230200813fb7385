"""Give a cluster what `render build` says that it must provide, and nothing else."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from tests.conformance.lab.api import Write, collection_of
from tests.conformance.lab.artifacts import Files
from tests.conformance.lab.cluster import Cluster
from tests.conformance.lab.objects import Body, Objects, is_terminating, name_of, of_kind
from tests.conformance.lab.provisioner import storage_class
from tests.conformance.lab.sync import Sync, syncing
from tests.conformance.races.driver import stand_in
from tests.support.estates import Estate, objects_in
from tests.support.trees import claim, flux, namespace, secret, thing

Needs = dict[str, list[str]]
"""By heading, as `render build` prints them."""

_EMPTY = "provided"


def printed_needs(output: str, cluster: str) -> Needs:
    block = re.search(rf"(?m)^Cluster {cluster} must provide:\n((?:  .*\n)+)", output)
    lines = (line.strip().partition(": ") for line in (block[1] if block else "").splitlines())
    return {heading: re.sub(r" \(.*?\)", "", items).split(", ") for heading, _, items in lines}


def flux_files(estate: Estate) -> Files:
    """Give the files that Flux reads. We lack the examples' SOPS key, so they come decrypted."""
    files = {f"{_EMPTY}/kustomization.yaml": "resources: []\n"}
    for name, data in estate.files().items():
        if name.startswith(("rendered/", "clusters/", "apps/")):
            files[name] = _decrypted(data.decode())
    return files


def _decrypted(text: str) -> str:
    without_key = re.sub(r"(?m)^sops:\n(?: .*\n)+", "", text)
    return re.sub(r"ENC\[.*?\]", "cGxhaW4=", without_key)


@dataclass(frozen=True)
class _ExternalSecrets:
    """Stand in for the operator: make the Secret of each ExternalSecret whose store exists."""

    stores: list[str]

    def writes(self, objects: Objects) -> Iterator[Write]:
        for external in of_kind(objects, "ExternalSecret"):
            spec, metadata = external["spec"], external["metadata"]
            store = spec.get("secretStoreRef", {}).get("name")
            name = spec.get("target", {}).get("name", metadata["name"])
            target = secret(name, namespace=metadata["namespace"])
            is_going = is_terminating(objects.get(f"Namespace/{metadata['namespace']}", external))
            if store in (None, *self.stores) and name_of(target) not in objects and not is_going:
                yield Write("POST", collection_of(target), target)


@contextlib.contextmanager
def estate_on(lab: Cluster, estate: Estate, cluster: str, needs: Needs) -> Iterator[Sync]:
    """Bootstrap Flux for one cluster of an estate. Nothing is merged yet."""
    entry = f"rendered/clusters/{cluster}"
    rendered = list(objects_in(estate.root / "rendered").values())
    first = of_kind(objects_in(estate.root / entry), "Kustomization")[0]
    home = first["metadata"]["namespace"]
    source = {"namespace": home} | first["spec"]["sourceRef"]
    operator = _ExternalSecrets(needs.get("secret stores", []))
    with syncing(lab, more_stand_ins=[operator.writes]) as sync:
        sync.bootstrap(_bootstrap(entry, source))
        sync.provide(storage_class("standard", is_default=True), namespace(home))
        sync.provide(*_definitions(needs, rendered))
        sync.provide(*_objects(needs, source))
        yield sync


def _bootstrap(entry: str, source: Body) -> str:
    name, home = source["name"], source["namespace"]
    spec = {"interval": "1m", "url": "https://git.example.com/fleet"}
    repository = thing("source.toolkit.fluxcd.io/v1", source["kind"], name, None, home, spec=spec)
    return yaml.dump_all([repository, flux(name, entry, namespace=home, sourceRef=source)])


def _definitions(needs: Needs, rendered: list[Body]) -> Iterator[Body]:
    for name in needs.get("CRDs", []):
        kind, _, group = name.partition(".")
        if not group.endswith("fluxcd.io"):
            used = (body["apiVersion"] for body in rendered if body["kind"] == kind)
            yield stand_in(group, kind, next(used).partition("/")[2])


def _objects(needs: Needs, source: Body) -> Iterator[Body]:
    makers = {
        "Secrets": secret,
        "claims": claim,
        "Kustomizations": lambda name, **place: flux(name, _EMPTY, sourceRef=source, **place),
    }
    yield from map(namespace, needs.get("namespaces", []))
    for heading, make in makers.items():
        for place, _, name in (one.partition("/") for one in needs.get(heading, [])):
            yield namespace(place)
            yield make(name, namespace=place)
