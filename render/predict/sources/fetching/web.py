"""HTTP, with every request and redirect checked against the trusted hosts, and capped."""

import hashlib
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import responses
from typing import Any, NamedTuple
from urllib.parse import urljoin

import requests
import urllib3

from render import __version__, limits
from render.predict.sources.fetching.connections import Adapter, Certificates, connection_fault
from render.predict.sources.fetching.errors import FetchError, TransientError, too_large
from render.predict.sources.fetching.hosts import RemoteUrl, TrustedHosts

_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 10
_TRANSIENT = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_EARLY, HTTPStatus.TOO_MANY_REQUESTS)


class Request(NamedTuple):
    url: str
    what: str
    """What a message calls the answer, as in "its index"."""
    most: int = limits.MANIFEST_BYTES
    accept: str = "*/*"
    authorization: str | None = ""
    """None for the login in the URL or in `~/.netrc`, if there is one."""
    form: Mapping[str, str] | None = None
    """Makes it a POST."""
    certificates: Certificates = Certificates()


class Answer(NamedTuple):
    request: Request
    """The last one, after any redirects."""
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def is_denied(self) -> bool:
        return self.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)

    @property
    def outcome(self) -> str:
        phrase = responses.get(self.status, "")
        return f"{self.request.what} gives HTTP {self.status} {phrase}".strip()

    def content(self, login_command: str) -> bytes:
        """Give the body of a good answer. Raises FetchError."""
        if self.is_denied:
            raise FetchError(f"{self.outcome}; log in with `{login_command}`")
        if self.status != HTTPStatus.OK:
            raise FetchError(self.outcome)
        return self.body


class Web:
    def __init__(self, hosts: TrustedHosts) -> None:
        self.hosts = hosts
        self._adapter = Adapter()
        self._session = requests.Session()
        self._session.headers.update(
            {"User-Agent": f"render/{__version__}", "Accept-Encoding": "identity"}
        )

    def send(self, request: Request) -> Answer:
        """Make one try, and follow its redirects. Raises FetchError."""
        for _ in range(_MOST_REDIRECTS):
            answer = self._exchange(request)
            if answer.status not in _REDIRECTS or "Location" not in answer.headers:
                _raise_if_transient(answer)
                return answer
            request = _redirected(request, answer.headers["Location"])
        raise FetchError(f"{request.what} is redirected more than {_MOST_REDIRECTS} times")

    def _exchange(self, request: Request) -> Answer:
        """Go past the session, which would follow redirects and read their bodies with no limit."""
        prepared = self._prepared(request)
        url, (authority, client) = str(prepared.url), request.certificates
        address = RemoteUrl.parse(url)
        if address.scheme not in ("http", "https"):
            raise FetchError(f"{request.what} is at {address}, which is no HTTP address")
        settings: Any = self._session.merge_environment_settings(
            url, proxies={}, stream=True, verify=authority, cert=client
        )
        proxy = requests.utils.select_proxy(url, settings["proxies"])
        self.hosts.require_onward(address, is_proxied=bool(proxy))
        timeout = limits.CONNECT_SECONDS, limits.SILENCE_SECONDS
        try:
            with self._adapter.send(prepared, timeout=timeout, **settings) as response:
                body = _read(response.raw, request.most)
        except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
            raise connection_fault(error, address) from None
        return Answer(request, response.status_code, response.headers, body)

    def _prepared(self, request: Request) -> requests.PreparedRequest:
        method = "GET" if request.form is None else "POST"
        plain = requests.Request(method, request.url, {"Accept": request.accept}, data=request.form)
        try:
            prepared = self._session.prepare_request(plain)
        except (OSError, ValueError):  # its text could hold the URL's login
            raise FetchError(f"{request.what} is at a URL that cannot be read") from None
        if request.authorization:
            prepared.headers["Authorization"] = request.authorization
        elif request.authorization is not None:
            prepared.headers.pop("Authorization", None)
        return prepared


def has_digest(content: bytes, digest: str) -> bool:
    """Compare it with a digest of the form `ALGORITHM:HEX`."""
    algorithm, _, expected = digest.lower().partition(":")
    is_known = algorithm in ("sha256", "sha384", "sha512")
    return is_known and hashlib.new(algorithm, content).hexdigest() == expected


def _redirected(request: Request, location: str) -> Request:
    """Keep a login only on its own host, and never take it from HTTPS to HTTP."""
    try:
        url = requests.utils.requote_uri(urljoin(request.url, location))
    except ValueError:
        raise FetchError(f"{request.what} is redirected to a URL that cannot be read") from None
    old, new = RemoteUrl.parse(request.url), RemoteUrl.parse(url)
    if old.host == new.host and new.scheme in (old.scheme, "https"):
        return request._replace(url=url)
    return request._replace(url=url, authorization="", form=None)


def _read(body: urllib3.BaseHTTPResponse, most: int) -> bytes:
    content, end = bytearray(), time.monotonic() + limits.FETCH_SECONDS
    while piece := body.read1(limits.MIB, decode_content=False):
        content += piece
        if len(content) > most:
            raise too_large(most)
        if time.monotonic() > end:
            raise TransientError(f"it takes more than {limits.FETCH_SECONDS} seconds")
    return bytes(content)


def _raise_if_transient(answer: Answer) -> None:
    retry_after = answer.headers.get("Retry-After", "")
    # GitHub's rate limit is a 403.
    is_limited = bool(retry_after) or answer.headers.get("X-RateLimit-Remaining") == "0"
    if (
        answer.status in _TRANSIENT
        or answer.status >= HTTPStatus.INTERNAL_SERVER_ERROR
        or (answer.status == HTTPStatus.FORBIDDEN and is_limited)
    ):
        raise TransientError(answer.outcome, _seconds_until(retry_after))


def _seconds_until(retry_after: str) -> float:
    """Read a number of seconds, or a date."""
    if retry_after.strip().isdecimal():
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0
