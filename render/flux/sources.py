"""Flux's sources: references to them, and a GitRepository as a typed value."""

import re
from typing import NamedTuple, Self

from render.files.paths import clean
from render.kube.kinds import SOURCE_GROUP
from render.kube.objects import Body, ObjectId, dig, list_at, mapping_at

FLUX_SYSTEM = "flux-system"
CHART_MEDIA_TYPE = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
_ACCESS = """accessFrom certSecretRef insecure interval passCredentials provider proxySecretRef
    secretRef serviceAccountName sts suspend timeout verify"""


def source_id(reference: object, namespace: str) -> ObjectId:
    """Name the source that a `sourceRef` names, from an object in that namespace."""
    namespace = str(dig(reference, "namespace") or namespace or FLUX_SYSTEM)
    kind, name = str(dig(reference, "kind")), str(dig(reference, "name"))
    return ObjectId(SOURCE_GROUP, kind, namespace, name)


def without_access(spec: Body) -> dict[str, object]:
    """Drop the fields that say how and when a source is fetched, and not what it serves."""
    return {name: value for name, value in spec.items() if name not in _ACCESS.split()}


def address(url: object) -> str:
    """Spell a repository's HTTPS, SSH and scp-like URLs in one way, without credentials."""
    text = re.sub(r"^[a-z+]+://|[^/]*@", "", str(url or "").strip().lower())
    return re.sub(r"^([^/:]+):(?:\d+/)?/?", r"\1/", text).rstrip("/").removesuffix(".git")


class GitRepository(NamedTuple):
    address: str
    follows: str
    """Such as `branch main` or `tag v1`; empty for the default branch."""
    ignore: str
    sparse_checkout: tuple[str, ...]
    includes: tuple[tuple[str, str], ...]
    """Each included repository's path and name."""
    recurse_submodules: bool

    @classmethod
    def parse(cls, spec: Body) -> Self:
        return cls(
            address(spec.get("url")),
            _follows(mapping_at(spec, "ref")),
            str(spec.get("ignore") or ""),
            tuple(map(clean, list_at(spec, "sparseCheckout"))),
            tuple(
                (clean(dig(item, "toPath") or name), str(name))
                for item in list_at(spec, "include")
                if (name := dig(item, "repository", "name"))
            ),
            bool(spec.get("recurseSubmodules")),
        )


def _follows(reference: Body) -> str:
    """Say what a `ref` follows, by the precedence that source-controller gives its fields."""
    for name in ("commit", "name", "semver", "tag", "branch"):
        if value := str(reference.get(name) or ""):
            if value.startswith("refs/heads/"):
                return f"branch {value.removeprefix('refs/heads/')}"
            return f"{'ref' if name == 'name' else name} {value}"
    return ""
