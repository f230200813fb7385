"""Flux's own objects for a repository that shares its cluster: each has a namespace for them."""

from tests.conformance.lab.objects import Body
from tests.support.trees import ENTRY, flux, thing

BOOTSTRAP_FILE = f"{ENTRY}/flux-system/gotk-sync.yaml"
SOURCE_API = "source.toolkit.fluxcd.io/v1"


def flux_namespace(tag: str) -> str:
    return f"flux-{tag}"


def git_source(tag: str) -> Body:
    return {"kind": "GitRepository", "name": "flux-system", "namespace": flux_namespace(tag)}


def kustomization(tag: str, name: str, path: str, **spec: object) -> Body:
    return flux(name, path, namespace=flux_namespace(tag), sourceRef=git_source(tag), **spec)


def bootstrap(tag: str) -> list[Body]:
    spec = {"interval": "1m", "url": f"https://git.example.com/{tag}", "ref": {"branch": "main"}}
    return [
        thing(SOURCE_API, "GitRepository", "flux-system", None, flux_namespace(tag), spec=spec),
        kustomization(tag, "flux-system", ENTRY),
    ]
