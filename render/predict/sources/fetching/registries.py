"""Charts and artifacts from an OCI registry. ORAS finds the user's login and gets the token."""

import json
import os
import re
from typing import Any
from urllib.parse import urljoin

import requests
from oras.auth import get_auth_backend
from oras.container import Container

from render import limits
from render.digest import sha256
from render.kube.objects import dig, list_at
from render.predict.sources.fetching.hosts import FetchError, RemoteUrl
from render.predict.sources.fetching.references import OciArtifact, Resolution
from render.predict.sources.fetching.web import NoTlsError, Web, content_of, too_large, verified
from render.predict.sources.globs import go_regex
from render.predict.sources.versions import highest_match

_MANIFESTS = (
    "application/vnd.oci.image.manifest.v1+json, "
    "application/vnd.docker.distribution.manifest.v2+json"
)
_NAME = re.compile(r"(/[a-z0-9][a-z0-9._-]*)+")
_TAG_OR_DIGEST = re.compile(r"\w[\w.-]{0,127}|sha\d{3}:[0-9a-f]+", re.ASCII)
_DOCKER_HUB = ("docker.io", "index.docker.io", "registry-1.docker.io")
_DOCKER_HUB_LOGIN = "https://index.docker.io/v1/"
_MOST_PAGES = 200


class OciRepository:
    def __init__(self, web: Web, url: str, insecure: bool) -> None:
        """Raises FetchError."""
        self._web = web
        self._address = address = RemoteUrl.parse(url)
        if address.scheme != "oci" or not _NAME.fullmatch(address.path):
            raise FetchError("its URL is not of the form oci://HOST/NAME, with no tag")
        host = _DOCKER_HUB[-1] if address.host in _DOCKER_HUB else address.host
        self._api = f"https://{host}/v2{address.path}/"
        self._may_be_plain = insecure or address.is_loopback
        self._login: dict[str, str] = {}

    def resolve(self, artifact: OciArtifact, most: int) -> Resolution:
        """Raises FetchError."""
        wanted = self._highest(artifact) if artifact.by == "semver" else artifact.wanted
        tag = wanted.replace("+", "_")
        if not _TAG_OR_DIGEST.fullmatch(tag):
            raise FetchError("that is neither a tag nor a digest")
        manifest = self._get(f"manifests/{tag}", "its manifest").content
        digest = wanted if artifact.is_fixed else f"sha256:{sha256(manifest)}"
        layers = list_at(_json(verified(manifest, digest, "its manifest")), "layers")
        chosen = [one for one in layers if artifact.media_type in ("", dig(one, "mediaType"))]
        if not chosen:
            raise FetchError(f"it has no layer {artifact.media_type}".strip())
        fixed = artifact._replace(by="digest", wanted=digest, tag_filter="")
        names = (fixed,) if artifact.is_fixed else (fixed, fixed._replace(by="tag", wanted=wanted))
        revision = digest[:19] if artifact.is_fixed else f"{wanted}@{digest[:19]}"
        return Resolution(revision, names, lambda: self._layer(chosen[0], most))

    def _layer(self, layer: Any, most: int) -> bytes:
        digest, size = str(dig(layer, "digest")), dig(layer, "size")
        if not _TAG_OR_DIGEST.fullmatch(digest):
            raise FetchError("its layer has no digest")
        if isinstance(size, int) and size > most:
            raise too_large(most)
        content = self._get(f"blobs/{digest}", "its layer", most).content
        return verified(content, digest, "its layer")

    def _highest(self, artifact: OciArtifact) -> str:
        """Mirrors getTagBySemver."""
        tags, page = list[str](), "tags/list"
        for _ in range(_MOST_PAGES):
            response = self._get(page, "its list of tags")
            tags += map(str, list_at(_json(response.content), "tags"))
            if not (link := response.links.get("next", {}).get("url")):
                break
            page = f"tags/list?{link.partition('?')[2]}"
        else:
            raise FetchError(f"its list of tags has more than {_MOST_PAGES} pages")
        if not (is_wanted := go_regex(artifact.tag_filter)):
            raise FetchError("its semverFilter cannot be read")
        versions = [tag.replace("_", "+") for tag in tags if is_wanted(tag)]
        if not (version := highest_match(artifact.wanted, versions)):
            raise FetchError("no tag is in that range")
        return version

    def _get(self, path: str, what: str, most: int = limits.MANIFEST_BYTES) -> requests.Response:
        with self._web.reading(most):
            try:
                response = self._request(path)
            except NoTlsError:
                if not self._may_be_plain:
                    raise
                self._api, self._may_be_plain = self._api.replace("https", "http", 1), False
                response = self._request(path)
            # A challenge from where it has sent us would hand the user's login to that host.
            if response.status_code == requests.codes.unauthorized and not response.history:
                self._log_in(response)
                response = self._request(path)
        content_of(response, what, f"helm registry login {self._address.host}")
        return response

    def _request(self, path: str) -> requests.Response:
        def with_login(request: Any) -> Any:
            request.headers.update(self._login)
            return request

        url = urljoin(self._api, path)
        return self._web.session.get(url, headers={"Accept": _MANIFESTS}, auth=with_login)

    def _log_in(self, challenge: requests.Response) -> None:
        is_basic = challenge.headers.get("WWW-Authenticate", "").lower().startswith("basic")
        backend = get_auth_backend("basic" if is_basic else "token", self._web.session, False, None)
        docker = os.path.join(os.environ.get("DOCKER_CONFIG", os.devnull), "config.json")
        files = (docker, self._web.helm_settings.get("HELM_REGISTRY_CONFIG", ""))
        host = self._address.host
        try:
            for name in (_DOCKER_HUB_LOGIN, host) if host in _DOCKER_HUB else (host,):
                backend.load_configs(Container("any", name), list(filter(os.path.isfile, files)))
            self._login = backend.authenticate_request(challenge, {})[0]
        except (AttributeError, KeyError):  # there is no login, or the challenge is malformed
            self._login = {}


def _json(content: bytes) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        raise FetchError("the registry's answer is not JSON") from None
