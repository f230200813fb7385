"""Which certificates a connection trusts, and what it means when one fails."""

import re
import socket
import ssl
from functools import cache
from os.path import isdir
from typing import Any, NamedTuple

import requests
from requests.adapters import HTTPAdapter
from requests.utils import DEFAULT_CA_BUNDLE_PATH

from render.predict.sources.fetching.errors import FetchError, TransientError
from render.predict.sources.fetching.hosts import RemoteUrl, is_unknown_name

_PROXY_STATUS = re.compile(r"Tunnel connection failed: (\d{3})")
_PROXY_REFUSALS = ("401", "403", "407")


class Certificates(NamedTuple):
    """Files that `helm repo add` was given."""

    authority: str | None = None
    client: tuple[str, str] | None = None
    """The certificate and its key."""


class NoTlsError(FetchError):
    """The host may speak plain HTTP."""


class NoConnectionError(TransientError):
    """There was no answer at all."""


class Adapter(HTTPAdapter):
    """Adds a named CA to the system's, as Go does. With requests alone it replaces them."""

    def __init__(self) -> None:
        super().__init__()
        self._context = cache(_tls_context)

    def build_connection_pool_key_attributes(
        self, request: Any, verify: Any, cert: Any = None
    ) -> tuple[Any, Any]:
        host, _ = super().build_connection_pool_key_attributes(request, verify, cert)
        if host["scheme"] != "https":
            return host, {}
        return host, {"ssl_context": self._context(None if verify is True else verify, cert)}

    def cert_verify(self, *_: Any, **__: Any) -> None:
        """Leave the certificates to the context."""


def _tls_context(authority: str | None, client: tuple[str, str] | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_default_certs()  # with SSL_CERT_FILE and SSL_CERT_DIR
    context.load_verify_locations(DEFAULT_CA_BUNDLE_PATH)
    try:
        if authority and isdir(authority):
            context.load_verify_locations(capath=authority)
        elif authority:
            context.load_verify_locations(cafile=authority)
        if client:
            context.load_cert_chain(*client, password="")
    except OSError as error:
        files = " or ".join(filter(None, (authority, *(client or ()))))
        raise FetchError(f"{files} cannot be read: {error.strerror}") from None
    return context


def connection_fault(error: Exception, address: RemoteUrl) -> FetchError:
    """Say why there was no whole answer. A fault is transient unless it is known to last."""
    host, cause = address.host, _root_cause(error)
    reason = getattr(cause, "strerror", None) or type(cause).__name__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return FetchError(
            f"the certificate of {host} is not trusted ({cause.verify_message}); "
            "name its CA in SSL_CERT_FILE"
        )
    if tunnel := _PROXY_STATUS.match(str(cause)):
        kind = FetchError if tunnel[1] in _PROXY_REFUSALS else NoConnectionError
        return kind(f"the proxy gives HTTP {tunnel[1]} for {host}")
    if isinstance(error, requests.exceptions.InvalidSchema | requests.exceptions.InvalidURL):
        return FetchError(f"the URL of {host} or of its proxy cannot be used; SOCKS is not spoken")
    if isinstance(error, requests.exceptions.ProxyError):
        return NoConnectionError(f"the connection to the proxy fails: {reason}")
    if isinstance(error, requests.exceptions.SSLError) and _is_tls_refusal(cause):
        return NoTlsError(f"TLS to {host} fails: {getattr(cause, 'reason', None) or reason}")
    if isinstance(cause, socket.gaierror) and is_unknown_name(cause):
        return FetchError(f"DNS does not know {address.name}")
    if isinstance(cause, TimeoutError):
        return NoConnectionError(f"{host} does not answer")
    if isinstance(error, requests.ConnectionError):
        return NoConnectionError(f"the connection to {host} fails: {reason}")
    return TransientError(f"the answer of {host} is cut off or garbled ({reason})")


def _is_tls_refusal(cause: BaseException) -> bool:
    is_hung_up = isinstance(cause, ssl.SSLEOFError | ssl.SSLZeroReturnError | ssl.SSLSyscallError)
    return isinstance(cause, ssl.SSLError) and not is_hung_up and "INTERNAL" not in str(cause)


def _root_cause(error: BaseException) -> BaseException:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return error
