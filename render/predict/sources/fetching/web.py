"""HTTP, with every request checked against the trusted hosts and capped in size and time."""

import hashlib
import io
import os
import ssl
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from http.client import responses
from typing import Any

import requests
import urllib3
from requests.adapters import HTTPAdapter

from render import __version__, limits
from render.files.programs import find_program
from render.predict.sources.fetching.hosts import FetchError, RemoteUrl, TrustedHosts


class NoTlsError(FetchError):
    """The host may speak plain HTTP."""


class _Guard(HTTPAdapter):
    """Sees each request of a session: redirects and the libraries' own requests too."""

    def __init__(self, hosts: TrustedHosts) -> None:
        super().__init__(max_retries=urllib3.Retry(1, read=False, other=0))
        self.most = 0
        self._hosts = hosts
        self._silent: set[str] = set()

    def send(self, request: Any, *_: Any, **options: Any) -> requests.Response:
        address = RemoteUrl.parse(request.url)
        self._hosts.require_onward(address)
        if address.host in self._silent:
            raise FetchError(f"{address.host} does not answer")
        options["timeout"] = limits.SILENCE_SECONDS
        try:
            response = super().send(request, **options)
            with response:
                content = self._read(response.raw)
        except requests.exceptions.SSLError as error:
            if isinstance(cause := _root_cause(error), ssl.SSLCertVerificationError):
                raise FetchError(
                    f"the certificate of {address.host} is not trusted ({cause.verify_message}); "
                    "name its CA in SSL_CERT_FILE"
                ) from None
            raise NoTlsError(f"TLS to {address.host} fails: {_reason(error)}") from None
        except (requests.Timeout, urllib3.exceptions.ReadTimeoutError):
            self._silent.add(address.host)
            raise FetchError(f"{address.host} does not answer") from None
        except (OSError, urllib3.exceptions.HTTPError) as error:
            raise FetchError(f"the connection to {address.host} fails: {_reason(error)}") from None
        response.raw = io.BytesIO(content)
        return response

    def _read(self, body: urllib3.BaseHTTPResponse) -> bytes:
        content, end = bytearray(), time.monotonic() + limits.FETCH_SECONDS
        while piece := body.read1(limits.MIB, decode_content=False):
            content += piece
            if len(content) > self.most:
                raise too_large(self.most)
            if time.monotonic() > end:
                raise FetchError(f"it takes more than {limits.FETCH_SECONDS} seconds")
        return bytes(content)


class Web:
    def __init__(self, hosts: TrustedHosts) -> None:
        self.hosts = hosts
        self._guard = _Guard(hosts)
        self.session = requests.Session()
        self.session.headers.update(
            {"User-Agent": f"render/{__version__}", "Accept-Encoding": "identity"}
        )
        self.session.verify = ssl.get_default_verify_paths().cafile or True
        for scheme in ("http://", "https://"):
            self.session.mount(scheme, self._guard)

    @contextmanager
    def reading(self, most: int) -> Iterator[None]:
        """Requests within it may each give that many bytes. Raises FetchError."""
        self._guard.most = most
        try:
            yield
        except (OSError, ValueError) as error:  # its text could hold a URL's credentials
            raise FetchError(f"the request fails ({type(error).__name__})") from None

    @cached_property
    def helm_settings(self) -> dict[str, str]:
        """Where helm keeps the user's repositories and logins."""
        said = b""
        if program := find_program("helm"):
            with suppress(OSError, subprocess.SubprocessError):
                said = subprocess.check_output(
                    [program, "env"], stderr=subprocess.DEVNULL, timeout=limits.HELM_SECONDS
                )
        pairs = (line.partition("=") for line in os.fsdecode(said).splitlines())
        return {name: value.strip('"') for name, _, value in pairs}


def content_of(response: requests.Response, what: str, login: str) -> bytes:
    """Raises FetchError, which quotes nothing that the server wrote."""
    status = response.status_code
    if status != requests.codes.ok:
        advice = f"; log in with `{login}`" if status in (401, 403) else ""
        raise FetchError(f"{what} gives HTTP {status} {responses.get(status, '')}{advice}")
    return response.content


def verified(content: bytes, digest: str, what: str) -> bytes:
    """`digest` is `ALGORITHM:HEX`. Raises FetchError."""
    algorithm, _, expected = digest.lower().partition(":")
    is_known = algorithm in ("sha256", "sha384", "sha512")
    if not is_known or hashlib.new(algorithm, content).hexdigest() != expected:
        raise FetchError(f"{what} does not match its digest")
    return content


def too_large(most: int) -> FetchError:
    return FetchError(f"it is larger than the limit of {most // limits.MIB} MiB")


def _root_cause(error: BaseException) -> BaseException:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return error


def _reason(error: BaseException) -> str:
    cause = _root_cause(error)
    return str(getattr(cause, "strerror", None) or type(cause).__name__)
