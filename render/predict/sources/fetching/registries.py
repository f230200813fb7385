"""Charts and artifacts from an OCI registry. Mirrors source-controller's OCIRepository."""

import re
from functools import partial
from http import HTTPStatus
from typing import Any

from requests.utils import parse_header_links

from render.digest import sha256
from render.flux.sources import CHART_MEDIA_TYPE
from render.kube.objects import dig, list_at
from render.predict.sources.fetching.errors import (
    FetchError,
    NoSuchVersionError,
    TransientError,
    too_large,
)
from render.predict.sources.fetching.hosts import RemoteUrl
from render.predict.sources.fetching.references import OciArtifact, Resolution
from render.predict.sources.fetching.registry_client import RegistryClient, read_json
from render.predict.sources.fetching.web import Answer, Request, has_digest
from render.predict.sources.globs import go_regex
from render.predict.sources.versions import highest_in_range

_MANIFEST_TYPES = (
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.v2+json",
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
)
_CHART_TYPES = (CHART_MEDIA_TYPE, "application/tar+gzip")
_NAME = re.compile(r"(/[a-z0-9][a-z0-9._-]*)+")
_TAG = re.compile(r"\w[\w.-]{0,127}", re.ASCII)
_DIGEST = re.compile(r"sha\d{3}:[0-9a-f]+")
_STRICT_VERSION = re.compile(r"(?:(?:0|[1-9]\d*)\.){2}(?:0|[1-9]\d*)(?:[-+].+)?")
_MOST_PAGES = 200
_DEEPEST_INDEX = 3


class OciRepository:
    def __init__(self, address: RemoteUrl, client: RegistryClient) -> None:
        """Raises FetchError."""
        if address.scheme != "oci" or not _NAME.fullmatch(address.path):
            raise FetchError("its URL is not of the form oci://HOST/NAME, with no tag")
        self._client = client
        self._login_command = f"helm registry login {address.host}"

    def resolve(self, artifact: OciArtifact, most: int) -> Resolution:
        """Find the manifest that it stands for now. Raises FetchError."""
        wanted = self._highest(artifact) if artifact.by == "semver" else artifact.wanted
        tag = wanted.replace("+", "_")
        if not (_DIGEST if artifact.is_fixed else _TAG).fullmatch(tag):
            raise FetchError("that is neither a tag nor a digest")
        manifest = self._manifest(tag)
        download = partial(self._download, artifact, manifest, most)
        if artifact.is_fixed:
            return Resolution(wanted[:19], (artifact,), download)
        digest = f"sha256:{sha256(manifest)}"
        fixed = artifact._replace(by="digest", wanted=digest, tag_filter="")
        tagged = fixed._replace(by="tag", wanted=wanted)
        return Resolution(f"{wanted}@{digest[:19]}", (fixed, tagged), download)

    def _manifest(self, tag_or_digest: str) -> bytes:
        path = f"manifests/{tag_or_digest}"
        request = Request(path, "its manifest", accept=", ".join(_MANIFEST_TYPES))
        is_digest = _DIGEST.fullmatch(tag_or_digest)
        check = partial(_check_has, ("layers", "manifests", "schemaVersion"))
        if is_digest:
            check = partial(_check_digest, tag_or_digest, "its manifest")
        answer = self._client.get(request, check)
        if answer.status == HTTPStatus.NOT_FOUND and self._is_readable(answer):
            raise NoSuchVersionError(f"the registry has no such {'digest' if is_digest else 'tag'}")
        return answer.content(self._login_command)

    def _is_readable(self, not_found: Answer) -> bool:
        """Tell a missing version from a private repository, which some registries hide by 404."""
        if b"MANIFEST_UNKNOWN" in not_found.body:
            return True
        return self._tag_page("n=1").status == HTTPStatus.OK

    def _download(self, artifact: OciArtifact, manifest: bytes, most: int) -> bytes:
        layer = _layer_of(artifact, self._layers(manifest))
        digest, size = _digest_of(layer), dig(layer, "size")
        if isinstance(size, int) and size > most:
            raise too_large(most)
        check = partial(_check_digest, digest, "its layer")
        answer = self._client.get(Request(f"blobs/{digest}", "its layer", most), check)
        return answer.content(self._login_command)

    def _layers(self, manifest: bytes) -> list[Any]:
        """Mirrors go-containerregistry's remote.Image, which takes linux/amd64 from an index."""
        for _ in range(_DEEPEST_INDEX):
            document = read_json(manifest)
            children = list_at(document, "manifests")
            if not children:
                return list_at(document, "layers")
            child = next(filter(_is_linux_amd64, children), None)
            if child is None:
                raise FetchError("its index has no manifest for linux/amd64")
            manifest = self._manifest(_digest_of(child))
        raise FetchError("its indexes are nested too deeply")

    def _highest(self, artifact: OciArtifact) -> str:
        """Mirrors getTagBySemver, and for a HelmRepository the Tags of Helm's registry client."""
        is_wanted = go_regex(artifact.tag_filter)
        if not is_wanted:
            raise FetchError("its semverFilter cannot be read")
        tags = list(filter(is_wanted, self._tags()))
        if artifact.is_helm_chart or artifact.media_type == CHART_MEDIA_TYPE:
            tags = [tag.replace("_", "+") for tag in tags]
        if artifact.is_helm_chart:
            tags = list(filter(_STRICT_VERSION.fullmatch, tags))
        version = highest_in_range(artifact.wanted, tags)
        if not version:
            raise NoSuchVersionError("no tag is in that range")
        return version

    def _tags(self) -> list[str]:
        tags, query = list[str](), ""
        for _ in range(_MOST_PAGES):
            page = self._tag_page(query)
            tags += map(str, list_at(read_json(page.content(self._login_command)), "tags"))
            links = parse_header_links(page.headers.get("Link", ""))
            following = [link["url"] for link in links if link.get("rel", "next") == "next"]
            if not following:
                return tags
            query = following[0].partition("?")[2]
        raise FetchError(f"its list of tags has more than {_MOST_PAGES} pages")

    def _tag_page(self, query: str) -> Answer:
        path = f"tags/list?{query}" if query else "tags/list"
        return self._client.get(Request(path, "its list of tags"), partial(_check_has, ("tags",)))


def _layer_of(artifact: OciArtifact, layers: list[Any]) -> Any:
    """Mirrors selectLayer, and for a HelmRepository Helm's Pull."""
    if artifact.is_helm_chart:
        chosen = [layer for layer in reversed(layers) if dig(layer, "mediaType") in _CHART_TYPES]
    else:
        chosen = [one for one in layers if artifact.media_type in ("", dig(one, "mediaType"))]
    if not chosen:
        wanted = CHART_MEDIA_TYPE if artifact.is_helm_chart else artifact.media_type
        raise FetchError(f"it has no layer {wanted}".strip())
    return chosen[0]


def _is_linux_amd64(descriptor: Any) -> bool:
    platform = dig(descriptor, "platform") or {"os": "linux", "architecture": "amd64"}
    return bool(dig(platform, "os") == "linux" and dig(platform, "architecture") == "amd64")


def _digest_of(descriptor: Any) -> str:
    digest = str(dig(descriptor, "digest"))
    if not _DIGEST.fullmatch(digest):
        raise FetchError("its manifest names a part without a digest")
    return digest


def _check_has(fields: tuple[str, ...], content: bytes) -> None:
    """Notice an error that comes with HTTP 200."""
    document = read_json(content)
    if not (isinstance(document, dict) and document.keys() & fields):
        raise TransientError(f"the registry's answer has no `{fields[0]}`")


def _check_digest(digest: str, what: str, content: bytes) -> None:
    if not has_digest(content, digest):
        raise TransientError(f"{what} does not match its digest")
