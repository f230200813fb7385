"""Where a run may connect to. Only the base has a say: the head is untrusted input."""

import ipaddress
import re
import socket
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, cached_property
from typing import Any, NamedTuple, Self

from render import settings
from render.files.snapshot import Snapshot
from render.kube.kinds import INPUT_PROVIDER, RESOURCE_SET, SOURCE_GROUP
from render.kube.objects import dig, group_kind, list_at
from render.predict.sources.fetching.errors import FetchError, TransientError
from render.yaml.search import read_loosely

# Narrow, so that no client can read another host in a URL than we do.
_URL = re.compile(
    r"(?P<scheme>https?|oci|ssh)://(?:\w[\w.~%:+=-]*@)?"
    r"(?P<name>[a-z0-9][a-z0-9._-]*|\[[0-9a-f:]+\])(?::(?P<port>\d{1,5}))?"
    r"(?P<path>[/?][^\s\\]*)?",
    re.ASCII | re.IGNORECASE,
)
# git decodes an SSH URL before it looks for the host, and takes one in brackets from anywhere.
_SSH_URL = re.compile(r"ssh://(?:[\w.-]+@)?[^/@]+/[\w./~+-]*", re.ASCII | re.IGNORECASE)
_USUAL_PORTS = {"http": "80", "https": "443", "oci": "443", "ssh": "22"}
_DEPENDENCY_LISTS = ("/Chart.yaml", "/requirements.yaml")
_URL_FIELD = re.compile(r"""\burl["']?: *["']?(\w+://[^\s"',}<]+)""")
_INTERNAL_DOMAINS = ("arpa", "corp", "home", "internal", "lan", "local", "localhost", "svc")
_ADVICE = f"to allow it, first merge it into `fetchHosts` in {settings.FILE}"


class RemoteUrl(NamedTuple):
    """A URL without its credentials."""

    scheme: str
    name: str
    port: str
    """Empty for the scheme's own."""
    path: str

    @classmethod
    def parse(cls, url: str) -> Self:
        """Raises FetchError."""
        if "${" in url:
            raise FetchError("its URL holds a variable whose value is not known")
        is_plain = _SSH_URL.fullmatch(url) if url.lower().startswith("ssh") else url.isprintable()
        if not (is_plain and (found := _URL.fullmatch(url))):
            raise FetchError("its URL is not a plain http, https, oci or ssh one")
        scheme = found["scheme"].lower()
        port = "" if found["port"] in (None, _USUAL_PORTS[scheme]) else found["port"]
        path = (found["path"] or "").partition("?")[0].rstrip("/")
        return cls(scheme, found["name"].lower(), port, path)

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host}{self.path}"

    @property
    def host(self) -> str:
        return f"{self.name}:{self.port}" if self.port else self.name

    @property
    def is_loopback(self) -> bool:
        with suppress(ValueError):
            return ipaddress.ip_address(self.name.strip("[]")).is_loopback
        return self.name == "localhost"

    @property
    def permit(self) -> str:
        """The entry of `fetchHosts` that allows it. Credentials in the clear need their own."""
        is_exposed = self.scheme == "http" and not self.is_loopback
        return f"http://{self.host}" if is_exposed else self.host


class TrustedHosts:
    def __init__(self, base: Snapshot, allowed: Collection[str]) -> None:
        self._base = base
        self._allowed = {entry.lower() for entry in allowed}
        self._is_public = cache(_is_public)

    def names(self, repository: RemoteUrl) -> bool:
        """Tell whether the base names that very repository, and not only its host."""
        return repository in self._named

    def require(self, address: RemoteUrl) -> None:
        """Check a host that a change can choose. Raises FetchError."""
        if not self.allows(address):
            raise FetchError(f"the base names no source at {address.permit}; {_ADVICE}")

    def require_onward(self, address: RemoteUrl, *, is_proxied: bool = False) -> None:
        """Check a host to which a trusted one sends us, such as its CDN. Raises FetchError."""
        if self.allows(address):
            return
        if address.scheme != "https" or not self._is_public(address.name, is_proxied):
            raise FetchError(
                f"it leads to {address.permit}, which is no public HTTPS host; {_ADVICE}"
            )

    def allows(self, address: RemoteUrl) -> bool:
        return not self._permits.isdisjoint((address.permit, f"http://{address.host}"))

    @cached_property
    def _permits(self) -> set[str]:
        return self._allowed | {address.permit for address in self._named}

    @cached_property
    def _named(self) -> set[RemoteUrl]:
        """Read the text alone: a build of the base takes in parts of the head, such as settings."""
        named = set()
        for url in _source_urls(self._base):
            with suppress(FetchError):
                named.add(RemoteUrl.parse(str(url)))
        return named


def _source_urls(tree: Snapshot) -> Iterator[Any]:
    groups = [f"{group}/v".encode() for group in (SOURCE_GROUP, RESOURCE_SET[0])]
    for path, data in tree.yaml_files.items():
        if f"/{path}".endswith(_DEPENDENCY_LISTS):
            for chart, _ in read_loosely(data, path):
                yield from (dig(item, "repository") for item in list_at(chart, "dependencies"))
        elif any(group in data for group in groups):
            for body, _ in read_loosely(data, path):
                if isinstance(body, dict):
                    yield from _urls_of(body)


def _urls_of(body: dict[str, Any]) -> Iterator[Any]:
    kind, url = group_kind(body), dig(body, "spec", "url")
    if kind[0] == SOURCE_GROUP:
        yield url
        if dig(body, "spec", "insecure") is True:
            yield str(url).replace("oci://", "http://")
    elif kind in (RESOURCE_SET, INPUT_PROVIDER):
        yield from _url_fields(body.get("spec"))
    elif kind[0] == RESOURCE_SET[0]:
        yield dig(body, "spec", "sync", "url")


def _url_fields(value: Any, key: str = "") -> Iterator[str]:
    """Find every `url` of a ResourceSet: a source's may stand in an input or in a template."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _url_fields(item, str(name))
    elif isinstance(value, list):
        for item in value:
            yield from _url_fields(item)
    else:
        yield from _URL_FIELD.findall(f"{key}: {value}")


def is_unknown_name(error: socket.gaierror) -> bool:
    """Tell whether DNS has answered that there is no such name, as for one inside a cluster."""
    return error.errno in (socket.EAI_NONAME, getattr(socket, "EAI_NODATA", None))


def _is_public(name: str, is_proxied: bool) -> bool:
    """Judge a host by its addresses, or by its name where only the proxy can resolve it."""
    try:
        found = socket.getaddrinfo(name.strip("[]"), None)
    except socket.gaierror as error:
        if is_proxied:
            return _has_public_domain(name)
        if is_unknown_name(error):
            return False
        raise TransientError(f"DNS does not answer for {name}") from None
    except UnicodeError:
        return False
    return all(ipaddress.ip_address(entry[4][0]).is_global for entry in found)


def _has_public_domain(name: str) -> bool:
    host, _, domain = name.rstrip(".").rpartition(".")
    return bool(host) and domain[:1].isalpha() and domain not in _INTERNAL_DOMAINS
