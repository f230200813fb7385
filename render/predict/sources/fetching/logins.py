"""The user's own logins, from the files and helpers in which helm and Docker keep them."""

import base64
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from render import limits
from render.files.programs import ProgramError, find_program, run_program
from render.kube.objects import Body, dig, list_at, mapping_at
from render.predict.sources.fetching.errors import FetchError, TransientError
from render.predict.sources.fetching.hosts import RemoteUrl
from render.yaml.search import read_loosely

DOCKER_HUB = "registry-1.docker.io"
DOCKER_HUB_NAMES = ("docker.io", "index.docker.io", DOCKER_HUB)
_DOCKER_HUB_KEY = "https://index.docker.io/v1/"
_TOKEN_USER = "<token>"


class Login(NamedTuple):
    user: str = ""
    password: str = ""
    identity_token: str = ""
    """To be exchanged for an access token, as `az acr login` stores it."""
    access_token: str = ""

    @property
    def basic(self) -> str:
        """The value of an Authorization header; empty if there is no password."""
        if not self.password:
            return ""
        pair = f"{self.user}:{self.password}".encode(errors="replace")
        return f"Basic {base64.b64encode(pair).decode()}"

    def __repr__(self) -> str:
        return "Login(...)"


class Logins:
    def __init__(self) -> None:
        self._ask_helper = cache(_ask_helper)

    def of_registry(self, host: str) -> Iterator[Login]:
        """List helm's login for a registry, and then Docker's. Raises TransientError."""
        docker = os.environ.get("DOCKER_CONFIG") or os.path.expanduser("~/.docker")
        for file in (self._helm_settings.get("HELM_REGISTRY_CONFIG"), f"{docker}/config.json"):
            config = _read_json(file)
            for login in (self._from_helper(config, host), _from_file(config, host)):
                if any(login):
                    yield login

    def of_repository(self, address: RemoteUrl) -> Body:
        """Find what `helm repo add` stored for it."""
        return self._repositories.get(address, {})

    def _from_helper(self, config: Any, host: str) -> Login:
        helper = _entry_for(host, mapping_at(config, "credHelpers")) or dig(config, "credsStore")
        if not helper:
            return Login()
        return self._ask_helper(str(helper), _DOCKER_HUB_KEY if host == DOCKER_HUB else host)

    @cached_property
    def _repositories(self) -> dict[RemoteUrl, Body]:
        known, file = {}, self._helm_settings.get("HELM_REPOSITORY_CONFIG", "")
        with suppress(OSError):
            for config, _ in read_loosely(Path(file).read_bytes(), file):
                for entry in list_at(config, "repositories"):
                    with suppress(FetchError):
                        known[RemoteUrl.parse(str(dig(entry, "url")))] = entry
        return known

    @cached_property
    def _helm_settings(self) -> dict[str, str]:
        """Ask helm where it keeps the user's repositories and logins."""
        program = find_program("helm")
        if not program:
            return {}
        said = run_program([program, "env"], seconds=limits.HELM_SECONDS).output
        pairs = (line.partition("=") for line in os.fsdecode(said).splitlines())
        return {name: value.strip('"') for name, _, value in pairs}


def _read_json(file: str | None) -> Any:
    try:
        return json.loads(Path(file).read_bytes()) if file else None
    except (OSError, ValueError):
        return None


def _entry_for(host: str, entries: Body) -> Any:
    """Mirrors Docker's ConvertToHostname: a key may have a scheme and a path."""
    if host in entries:
        return entries[host]
    names = DOCKER_HUB_NAMES if host == DOCKER_HUB else (host,)
    for key, entry in entries.items():
        if key.rpartition("://")[2].partition("/")[0].lower() in names:
            return entry
    return None


def _from_file(config: Any, host: str) -> Login:
    entry = _entry_for(host, mapping_at(config, "auths"))
    fields = ("username", "password", "identitytoken", "registrytoken")
    login = Login(*(str(dig(entry, field) or "") for field in fields))
    if encoded := dig(entry, "auth"):
        with suppress(ValueError):
            user, _, password = base64.b64decode(str(encoded)).decode().partition(":")
            return login._replace(user=user, password=password)
    return login


def _ask_helper(helper: str, server: str) -> Login:
    """Run a credential helper. It fails for a server that it has no login for, which is normal."""
    program = find_program(f"docker-credential-{helper}")
    if not program:
        return Login()
    try:
        done = run_program([program, "get"], stdin=server.encode(), seconds=limits.SILENCE_SECONDS)
        found = None if done.status else json.loads(done.output)
    except ProgramError as error:
        raise TransientError(f"docker-credential-{helper} {error.how}") from None
    except ValueError:
        return Login()
    user, secret = (str(dig(found, field) or "") for field in ("Username", "Secret"))
    return Login(identity_token=secret) if user == _TOKEN_USER else Login(user, secret)
