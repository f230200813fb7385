"""Requests to one repository of an OCI registry, with the token or the login that it asks for."""

import json
from collections.abc import Callable, Iterator
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode
from urllib.request import parse_http_list, parse_keqv_list

from render.kube.objects import dig
from render.predict.sources.fetching.connections import NoConnectionError, NoTlsError
from render.predict.sources.fetching.errors import FetchError, TransientError
from render.predict.sources.fetching.hosts import RemoteUrl
from render.predict.sources.fetching.logins import DOCKER_HUB, DOCKER_HUB_NAMES, Login, Logins
from render.predict.sources.fetching.retries import Retries
from render.predict.sources.fetching.web import Answer, Request, Web

Check = Callable[[bytes], object]
"""Raises TransientError for a body that is not what was asked for."""


class RegistryClient:
    def __init__(
        self, web: Web, retries: Retries, logins: Logins, address: RemoteUrl, is_insecure: bool
    ) -> None:
        self._web, self._retries, self._logins = web, retries, logins
        self._host, self._name = address.host, address.path.lstrip("/")
        if self._host in DOCKER_HUB_NAMES:
            self._host = DOCKER_HUB
            self._name = self._name if "/" in self._name else f"library/{self._name}"
        self._scheme = "https"
        self._may_be_plain = is_insecure or address.is_loopback
        self._authorization = ""

    def get(self, request: Request, check: Check) -> Answer:
        """Send a request whose URL is relative to the repository's. Raises FetchError."""
        url = f"{self._scheme}://{self._host}/v2/{self._name}/{request.url}"
        answer = self._send(request._replace(url=url, authorization=self._authorization), check)
        if answer.status == HTTPStatus.UNAUTHORIZED:
            return self._with_login(answer, check)
        return answer

    def _with_login(self, challenge: Answer, check: Check) -> Answer:
        """Try each of the user's logins, and then none: an expired one must not hide a chart."""
        answer = challenge
        # A host to which the registry has sent us is not given the registry's login.
        is_own = RemoteUrl.parse(challenge.request.url).host == self._host
        for login in self._logins_to_try(is_own):
            authorization = self._authorization_for(challenge, login)
            if not authorization:
                continue
            answer = self._send(challenge.request._replace(authorization=authorization), check)
            if not answer.is_denied:
                self._authorization = authorization if is_own else self._authorization
                break
        return answer

    def _logins_to_try(self, is_own: bool) -> Iterator[Login]:
        if is_own:
            yield from self._logins.of_registry(self._host)
        yield Login()

    def _authorization_for(self, challenge: Answer, login: Login) -> str:
        """Answer a challenge. Empty if this login is of no use."""
        scheme, _, parameters = challenge.headers.get("WWW-Authenticate", "").partition(" ")
        if scheme.lower() != "bearer":
            return login.basic
        token = login.access_token or self._token(_parameters(parameters), login)
        return f"Bearer {token}" if token and token.isascii() and token.isprintable() else ""

    def _token(self, challenge: dict[str, str], login: Login) -> str:
        """Ask the token service that the challenge names, as the distribution spec says."""
        realm = challenge.get("realm", "")
        wanted = {"scope": challenge.get("scope") or f"repository:{self._name}:pull"}
        if "service" in challenge:
            wanted["service"] = challenge["service"]
        if login.identity_token:
            grant = {"grant_type": "refresh_token", "refresh_token": login.identity_token}
            request = Request(realm, "its token", form=wanted | grant | {"client_id": "render"})
        else:
            url = f"{realm}{'&' if '?' in realm else '?'}{urlencode(wanted)}"
            request = Request(url, "its token", authorization=login.basic)
        answer = self._send(request, read_json)
        granted = read_json(answer.body) if answer.status == HTTPStatus.OK else None
        return str(dig(granted, "token") or dig(granted, "access_token") or "")

    def _send(self, request: Request, check: Check) -> Answer:
        def attempt() -> Answer:
            answer = self._over_tls_or_not(request)
            if answer.status == HTTPStatus.OK:
                check(answer.body)
            return answer

        return self._retries.run(self._host, attempt)

    def _over_tls_or_not(self, request: Request) -> Answer:
        """Mirrors go-containerregistry, which tries HTTPS first also for an insecure registry."""
        try:
            return self._web.send(request)
        except (NoTlsError, NoConnectionError) as error:
            if not (self._may_be_plain and request.url.startswith(f"https://{self._host}/")):
                raise
            return self._without_tls(request, error)

    def _without_tls(self, request: Request, tls_fault: FetchError) -> Answer:
        url = request.url.replace("https", "http", 1)
        is_allowed = self._web.hosts.allows(RemoteUrl.parse(url))
        if isinstance(tls_fault, TransientError) and not is_allowed:
            raise tls_fault
        answer = self._web.send(request._replace(url=url))
        if answer.status == HTTPStatus.BAD_REQUEST:  # what a TLS port says to plain HTTP
            raise tls_fault
        self._scheme = "http"
        return answer


def read_json(body: bytes) -> Any:
    """Parse an answer. Raises TransientError, since what is no JSON is cut off or a proxy's."""
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise TransientError("the registry's answer is not JSON") from None


def _parameters(text: str) -> dict[str, str]:
    pairs = [pair for pair in parse_http_list(text) if pair.partition("=")[2]]
    return {name.lower(): value for name, value in parse_keqv_list(pairs).items()}
