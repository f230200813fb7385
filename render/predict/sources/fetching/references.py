"""What a source asks another repository for, by the precedence that source-controller has."""

import re
from collections.abc import Callable
from typing import NamedTuple, Self

from render.kube.objects import Body, dig, mapping_at

_FULL_VERSION = re.compile(r"v?\d+\.\d+\.\d+(?:[-+_][\w.+-]+)?", re.ASCII)


def is_full_version(text: str) -> bool:
    return _FULL_VERSION.fullmatch(text) is not None


class IndexedChart(NamedTuple):
    """A chart of an HTTP Helm repository."""

    url: str
    name: str
    wanted: str

    @property
    def is_fixed(self) -> bool:
        """Flux too downloads a version only once."""
        return is_full_version(self.wanted)


class OciArtifact(NamedTuple):
    url: str
    by: str
    """`digest`, `semver` or `tag`."""
    wanted: str
    tag_filter: str = ""
    media_type: str = ""
    """Of the layer; empty for the first."""
    insecure: bool = False
    is_helm_chart: bool = False
    """Whether a HelmRepository serves it. Flux then uses Helm's client, which has other rules."""

    @classmethod
    def of_source(cls, spec: Body) -> Self:
        """Mirrors getArtifactRef."""
        by, wanted = _first(spec, ("digest", "semver", "tag")) or ("tag", "latest")
        if "@" in wanted:
            by, wanted = "digest", wanted.rpartition("@")[2]
        tag_filter = str(dig(spec, "ref", "semverFilter") or "") if by == "semver" else ""
        media_type = str(dig(spec, "layerSelector", "mediaType") or "")
        return cls(url_of(spec), by, wanted, tag_filter, media_type, spec.get("insecure") is True)

    @classmethod
    def of_chart(cls, repository: Body, name: str, version: str) -> Self:
        """Mirrors OCIChartRepository.getChartVersion."""
        url, insecure = f"{url_of(repository)}/{name}", repository.get("insecure") is True
        by = "tag" if is_full_version(version) else "semver"
        return cls(url, by, version, insecure=insecure, is_helm_chart=True)

    @property
    def is_fixed(self) -> bool:
        return self.by == "digest"


class GitRevision(NamedTuple):
    url: str
    by: str
    """`commit`, `name`, `semver`, `tag` or `branch`."""
    wanted: str

    @classmethod
    def of_source(cls, spec: Body) -> Self:
        found = _first(spec, ("commit", "name", "semver", "tag", "branch"))
        return cls(url_of(spec), *found or ("branch", "master"))

    @property
    def is_fixed(self) -> bool:
        return self.by == "commit"


RemoteReference = IndexedChart | OciArtifact | GitRevision


class Resolution(NamedTuple):
    """What a reference stands for now."""

    revision: str
    names: tuple[RemoteReference, ...]
    """Other references to it. The first is fixed."""
    download: Callable[[], bytes]


def url_of(spec: Body) -> str:
    return str(spec.get("url") or "").rstrip("/")


def _first(spec: Body, fields: tuple[str, ...]) -> tuple[str, str] | None:
    """Give the first of these fields of its `ref` that is set, and its value."""
    reference = mapping_at(spec, "ref")
    for name in fields:
        if reference.get(name):
            return name, str(reference[name])
    return None
