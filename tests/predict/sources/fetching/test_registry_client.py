"""How a registry's challenges are answered."""

import json
from types import SimpleNamespace

import pytest

from render.predict.sources.fetching.connections import NoConnectionError
from render.predict.sources.fetching.hosts import RemoteUrl
from render.predict.sources.fetching.logins import Logins
from render.predict.sources.fetching.registry_client import RegistryClient
from render.predict.sources.fetching.retries import Retries
from render.predict.sources.fetching.web import Answer, Request
from tests.support.commands import write_files
from tests.support.fetching import LOST_CLAIM, allowing, from_registry
from tests.support.servers import basic


def ask(url, send, *, is_insecure=False, is_http_allowed=True):
    """One request through a stand-in for the web, so that no connection is made."""
    web = SimpleNamespace(send=send, hosts=SimpleNamespace(allows=lambda _: is_http_allowed))
    client = RegistryClient(web, Retries(), Logins(), RemoteUrl.parse(url), is_insecure)
    return client.get(Request("tags/list", "it"), len).request.url


def test_docker_hub_has_another_host_and_a_folder_for_short_names():
    asked = ask("oci://docker.io/app", lambda request: Answer(request, 200, {}, b""))
    assert asked == "https://registry-1.docker.io/v2/library/app/tags/list"


def with_https_down(status):
    def send(request):
        if request.url.startswith("https"):
            raise NoConnectionError("https is down")
        return Answer(request, status, {}, b"")

    return send


def test_only_an_insecure_registry_is_asked_without_tls():
    url, send = "oci://registry.test/app", with_https_down(200)
    assert ask(url, send, is_insecure=True) == "http://registry.test/v2/app/tags/list"
    with pytest.raises(NoConnectionError):
        ask(url, send)


@pytest.mark.parametrize(("status", "is_allowed"), [(400, True), (200, False)])
def test_a_refusal_of_plain_http_does_not_hide_an_outage_of_https(status, is_allowed):
    send = with_https_down(status)
    with pytest.raises(NoConnectionError):
        ask("oci://registry.test/app", send, is_insecure=True, is_http_allowed=is_allowed)


def log_in(home, upstream, **entry):
    write_files(home, {".docker/config.json": json.dumps({"auths": {upstream.host: entry}})})


@pytest.mark.parametrize("uses_tokens", [False, True], ids=["basic", "token"])
def test_the_users_login_is_used(diff, artifact_upgrade, upstream, home, uses_tokens):
    if uses_tokens:
        upstream.grants = lambda header, _: header == basic("ada:x")
    else:
        upstream.login = "ada:x"
    assert "helm registry login" in diff(*artifact_upgrade, "--fetch").said
    log_in(home, upstream, username="ada", password="x")
    found = diff(*artifact_upgrade, "--fetch")
    assert (found.lost, found.err) == (LOST_CLAIM, "")


def test_an_identity_token_is_exchanged(diff, artifact_upgrade, upstream, home):
    upstream.grants = lambda _, form: "grant_type=refresh_token&refresh_token=fresh" in form
    log_in(home, upstream, username="00000000", identitytoken="fresh")
    assert diff(*artifact_upgrade, "--fetch").lost == LOST_CLAIM


def test_an_expired_login_hides_no_public_artifact(diff, artifact_upgrade, upstream, home):
    upstream.grants = lambda header, _: header is None
    log_in(home, upstream, username="ada", password="expired")
    assert diff(*artifact_upgrade, "--fetch").lost == LOST_CLAIM


def test_a_challenge_after_a_redirect_on_the_same_host_is_answered(
    diff, artifact_upgrade, upstream, home
):
    upstream.grants = lambda header, _: header == basic("ada:x")
    log_in(home, upstream, username="ada", password="x")

    def redirect(request, answer):
        moved = request.path.replace("/v2/alias/", "/v2/app/")
        return answer if moved == request.path else (307, {"Location": moved}, b"")

    upstream.spoil = redirect
    trees = [from_registry(upstream, "alias", tag=tag) for tag in ("1.0.0", "2.0.0")]
    assert diff(*trees, "--fetch").lost == LOST_CLAIM


def test_a_challenge_after_a_redirect_to_another_host_gets_no_login(
    diff, artifact_upgrade, upstream, other, home
):
    upstream.grants = lambda *_: True
    log_in(home, other, username="ada", password="x")
    other.spoil = lambda request, _: (307, {"Location": upstream.url + request.path}, b"")
    base, head = (from_registry(other, "app", tag=tag) for tag in ("1.0.0", "2.0.0"))
    assert diff(base | allowing(upstream.host), head, "--fetch").lost == LOST_CLAIM
    assert {header for _, header in upstream.requests} == {None, "Bearer granted"}


def test_a_token_is_not_asked_of_a_private_host(diff, artifact_upgrade, upstream, other):
    challenge = {"WWW-Authenticate": f'Bearer realm="{other.url}/token"'}
    upstream.pages["/v2/app/manifests/2.0.0"] = 401, challenge, b""
    assert f"it leads to {other.host}" in diff(*artifact_upgrade, "--fetch").said
    assert other.requests == []


@pytest.mark.parametrize("challenge", ["", "Bearer", 'Bearer realm=,=",a', "Negotiate x"])
def test_a_challenge_that_cannot_be_read_is_a_refusal(diff, artifact_upgrade, upstream, challenge):
    upstream.pages["/v2/app/manifests/2.0.0"] = 401, {"WWW-Authenticate": challenge}, b""
    assert not diff(*artifact_upgrade, "--fetch").complete
