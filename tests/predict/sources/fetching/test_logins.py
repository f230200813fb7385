import base64
import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from render.predict.sources.fetching.errors import TransientError
from render.predict.sources.fetching.logins import DOCKER_HUB, Login, Logins
from tests.support.commands import program, write_files

ADA = Login("ada", "x")
ENCODED = {"auth": base64.b64encode(b"ada:x").decode()}


def logins(home, docker, host="registry.test"):
    write_files(home, {".docker/config.json": json.dumps(docker)})
    return [tuple(login) for login in Logins().of_registry(host)]


@pytest.fixture
def helper(home, monkeypatch):
    def install(script):
        write_files(home, {"docker-credential-test": f"#!/bin/sh\n{script}\n"})
        (home / "docker-credential-test").chmod(0o700)
        monkeypatch.setenv("PATH", str(home), prepend=os.pathsep)

    return install


@pytest.mark.parametrize(
    ("key", "entry", "found"),
    [
        ("registry.test", ENCODED, [ADA]),
        ("https://registry.test/v1/", ENCODED, [ADA]),
        ("registry.test", {"username": "ada", "password": "x"}, [ADA]),
        ("registry.test", {"identitytoken": "t"}, [Login(identity_token="t")]),
        ("registry.test", {"registrytoken": "t"}, [Login(access_token="t")]),
        ("registry.test:5000", ENCODED, []),
        ("registry.test", {"auth": "not base64"}, []),
        ("registry.test", "no mapping", []),
    ],
)
def test_an_entry_of_dockers_config(home, key, entry, found):
    assert logins(home, {"auths": {key: entry}}) == found


KEYS = ["auths", "auth", "registry.test", "credHelpers", "credsStore", "password", "identitytoken"]
CONFIGS = st.recursive(
    st.none() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner),
)


@settings(max_examples=60)
@given(config=CONFIGS)
def test_any_json_gives_logins_or_none(home, monkeypatch, config):
    monkeypatch.setenv("PATH", "")
    assert all(Login(*found).basic.isascii() for found in logins(home, config))


def test_a_config_from_a_windows_editor_is_read(home):
    text = json.dumps({"auths": {"registry.test": ENCODED}}, indent=2).replace("\n", "\r\n")
    write_files(home, {".docker/config.json": text.encode("utf-8-sig")})
    assert list(Logins().of_registry("registry.test")) == [ADA]


def test_docker_hub_has_a_key_of_its_own(home):
    assert logins(home, {"auths": {"https://index.docker.io/v1/": ENCODED}}, DOCKER_HUB) == [ADA]


@pytest.mark.parametrize(
    "docker",
    [{"credsStore": "test"}, {"credsStore": "x", "credHelpers": {"registry.test": "test"}}],
)
def test_helms_file_comes_first_and_does_not_hide_dockers_helper(home, helper, docker):
    program("helm")
    helper("""echo "{\\"Username\\": \\"<token>\\", \\"Secret\\": \\"for $(cat)\\"}\"""")
    write_files(home, {"registry.json": json.dumps({"auths": {"registry.test": ENCODED}})})
    assert logins(home, docker) == [ADA, Login(identity_token="for registry.test")]


def test_a_helper_that_has_no_login_says_nothing(home, helper, capfd):
    helper("echo credentials not found; echo sorry >&2; exit 1")
    assert (logins(home, {"credsStore": "test"}), tuple(capfd.readouterr())) == ([], ("", ""))


def test_a_helper_that_is_killed_has_not_answered(home, helper):
    helper("kill -9 $$")
    with pytest.raises(TransientError, match="was killed"):
        logins(home, {"credsStore": "test"})
