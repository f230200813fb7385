"""Charts from an HTTP Helm repository. Mirrors source-controller's ChartRepository."""

import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from render import limits
from render.diagnostics import InputError
from render.kube.objects import Body, dig, list_at
from render.predict.sources.fetching.hosts import FetchError, RemoteUrl
from render.predict.sources.fetching.references import IndexedChart, Resolution
from render.predict.sources.fetching.web import Web, content_of, verified
from render.predict.sources.versions import highest_match
from render.yaml.reader import read_documents
from render.yaml.search import read_loosely

_LOGIN = "helm repo add --username"


class HelmRepositories:
    def __init__(self, web: Web) -> None:
        self._web = web
        self._indexes: dict[str, bytes] = {}

    def resolve(self, chart: IndexedChart) -> Resolution:
        """Raises FetchError."""
        if chart.url not in self._indexes:
            url = f"{chart.url}/index.yaml"
            self._indexes[chart.url] = self._get(chart, url, "its index", limits.INDEX_BYTES)
        entries = _entries(self._indexes[chart.url], chart.name)
        by_version = {str(dig(entry, "version")): entry for entry in reversed(entries)}
        version = highest_match(chart.wanted, by_version)
        if not version:
            raise FetchError(f"its index has no such {'version' if entries else 'chart'}")
        fixed = chart._replace(wanted=version)
        return Resolution(version, (fixed,), lambda: self._download(chart, by_version[version]))

    def _download(self, chart: IndexedChart, entry: Body) -> bytes:
        links, repository = list_at(entry, "urls"), RemoteUrl.parse(chart.url)
        try:
            url = urljoin(f"{chart.url}/", str(links[0]))
        except (IndexError, ValueError):
            raise FetchError("its index gives no URL for it") from None
        # On a shared host, anyone can publish an index that links to anywhere.
        if not self._web.hosts.names(repository):
            self._web.hosts.require(RemoteUrl.parse(url))
        archive = self._get(chart, url, "its archive", limits.CHART_BYTES)
        digest = str(entry.get("digest") or "").removeprefix("sha256:")
        return verified(archive, f"sha256:{digest}", "its archive") if digest else archive

    def _get(self, chart: IndexedChart, url: str, what: str, most: int) -> bytes:
        known, options = self._known.get(RemoteUrl.parse(chart.url), {}), dict[str, Any]()
        if (
            known.get("pass_credentials_all")
            or RemoteUrl.parse(url)[:3] == RemoteUrl.parse(chart.url)[:3]
        ):
            if known.get("username"):
                options["auth"] = tuple(
                    str(known.get(k)).encode() for k in ("username", "password")
                )
            if known.get("certFile"):
                options["cert"] = known["certFile"], known.get("keyFile")
            options["verify"] = known.get("caFile") or None
        with self._web.reading(most):
            return content_of(self._web.session.get(url, **options), what, _LOGIN)

    @cached_property
    def _known(self) -> dict[RemoteUrl, Body]:
        """Those of `helm repo add`, with their credentials."""
        known, file = {}, self._web.helm_settings.get("HELM_REPOSITORY_CONFIG", "")
        with suppress(OSError):
            for config, _ in read_loosely(Path(file).read_bytes(), file):
                for entry in list_at(config, "repositories"):
                    with suppress(FetchError):
                        known[RemoteUrl.parse(str(dig(entry, "url")))] = entry
        return known


def _entries(index: bytes, name: str) -> list[Any]:
    """Parsing all of a large index takes seconds, so the chart's block is cut out if it can be."""
    own = rb"(?m)^  %b:\r?\n(?:(?:  [ -].*|\r?)\n)++(?=  \S|\S|\Z)" % re.escape(name.encode())
    if block := re.search(own, index + b"\n"):
        index = b"entries:\n" + block[0]
    try:
        documents = [one.value_as_helm_reads_it() for one in read_documents(index, "index.yaml")]
    except InputError as error:
        raise FetchError(f"its index cannot be read: {error.diagnostics[0].cause}") from None
    if not documents or not isinstance(dig(documents[0], "entries"), dict):
        raise FetchError("its index.yaml is not that of a Helm repository")
    return [entry for entry in list_at(documents[0], "entries", name) if isinstance(entry, dict)]
