"""Give a cluster what `render build` says that it must provide, and nothing else."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from tests.conformance.lab.api import Write, collection_of
from tests.conformance.lab.artifacts import Files
from tests.conformance.lab.cluster import Cluster
from tests.conformance.lab.objects import Body, Objects, is_terminating, name_of, of_kind
from tests.conformance.lab.provisioner import storage_class
from tests.conformance.lab.sync import Sync, gotk_sync, syncing
from tests.conformance.races.driver import stand_in
from tests.conformance.tagged import SOURCE_API
from tests.support.estates import Estate, objects_in
from tests.support.trees import claim, config, flux, namespace, secret, thing

Needs = dict[str, list[str]]
"""By heading, as `render build` prints them."""

_EMPTY = "provided"
_AS_IN_A_CLOUD = {"volumeBindingMode": "WaitForFirstConsumer"}
"""So a backup claim stays unbound until its first Job."""
_STORES = ("SecretStore", "ClusterSecretStore")
_SOURCE_URLS = {
    "GitRepository": "https://git.example.com/fleet",
    "HelmRepository": "https://charts.example.com",
    "OCIRepository": "oci://registry.example.com/chart",
}


def printed_needs(estate: Estate, cluster: str) -> Needs:
    output = estate.ok("build").err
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


def data_in(names: set[str]) -> set[str]:
    return {name for name in names if name.startswith(("Namespace/", "PersistentVolumeClaim/"))}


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
            own = {one["metadata"]["name"] for one in of_kind(objects, *_STORES)}
            has_store = store in (None, *own, *(one.rpartition("/")[2] for one in self.stores))
            if has_store and name_of(target) not in objects and not is_going:
                yield Write("POST", collection_of(target), target)


class Deployment:
    """One cluster of an estate, under the running controllers."""

    def __init__(self, sync: Sync, estate: Estate, cluster: str, stores: list[str]) -> None:
        self.sync, self._estate, self._cluster, self._stores = sync, estate, cluster, stores

    def provide(self) -> None:
        """Build the estate, and give the cluster what the build asks for and it still lacks."""
        needs = printed_needs(self._estate, self._cluster)
        self._stores[:] = needs.get("secret stores", [])
        rendered = list(objects_in(self._estate.root / "rendered").values())
        objects = list(_objects(needs))
        places = {body["metadata"].get("namespace") for body in objects} - {None}
        wanted = [*_definitions(needs, rendered), *map(namespace, sorted(places)), *objects]
        present = self.sync.state().objects
        self.sync.provide(*(body for body in wanted if name_of(body) not in present))

    def merge(self, files: Files | None = None) -> set[str]:
        """Merge the estate, or other files, and name what was lost. Flux must get Ready."""
        if files is None:
            self.provide()
        lost = self.sync.merge(files or flux_files(self._estate))
        assert self.sync.state().not_ready == {}
        return lost


@contextlib.contextmanager
def deployed(
    lab: Cluster,
    estate: Estate,
    cluster: str = "main",
    files: Files | None = None,
    charts: dict[str, bytes] | None = None,
) -> Iterator[Deployment]:
    """Bootstrap Flux on a new cluster, and have it apply the estate, or other files."""
    stores: list[str] = []
    entry = f"clusters/{cluster}"
    if not (estate.root / entry).exists():
        entry = f"rendered/{entry}"
    with syncing(lab, charts, more_stand_ins=[_ExternalSecrets(stores).writes]) as sync:
        sync.bootstrap(gotk_sync(entry))
        deployment = Deployment(sync, estate, cluster, stores)
        deployment.provide()
        sync.start(files or flux_files(estate))
        assert sync.state().not_ready == {}
        yield deployment


def _definitions(needs: Needs, rendered: list[Body]) -> Iterator[Body]:
    for name in needs.get("CRDs", []):
        kind, _, group = name.partition(".")
        if not group.endswith("fluxcd.io"):
            used = (body["apiVersion"] for body in rendered if body["kind"] == kind)
            yield stand_in(group, kind, next(used).partition("/")[2])


def _objects(needs: Needs) -> Iterator[Body]:
    """Make those that Flux, the API server or a stand-in looks for."""
    yield from map(namespace, needs.get("namespaces", []))
    for name in needs.get("storage classes", []):
        is_default = name == "a default one"
        yield storage_class("standard" if is_default else name, is_default) | _AS_IN_A_CLOUD
    for name in needs.get("priority classes", []):
        yield thing("scheduling.k8s.io/v1", "PriorityClass", name, namespace=None, value=1)
    for name in needs.get("runtime classes", []):
        yield thing("node.k8s.io/v1", "RuntimeClass", name, namespace=None, handler=name)
    for kind, place, name in (one.split("/") for one in needs.get("sources", [])):
        spec = {"interval": "1h", "url": _SOURCE_URLS[kind]}
        yield thing(SOURCE_API, kind, name, namespace=place, spec=spec)
    makers = {
        "claims": claim,
        "ConfigMaps": config,
        "Kustomizations": partial(flux, path=_EMPTY),
        "Secrets": secret,
        "ServiceAccounts": partial(thing, "v1", "ServiceAccount"),
    }
    for heading, make in makers.items():
        for place, name in (one.split("/") for one in needs.get(heading, [])):
            yield make(name, namespace=place)
