"""How a registry's challenges are answered."""

import json

import pytest

from tests.support.commands import write_files
from tests.support.fetching import LOST_CLAIM, allowing, from_registry
from tests.support.servers import basic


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
