"""A secret: where its value comes from."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from render.estate.model.values import one_or_many
from render.kube.objects import Body

SECRET_SOURCES = ("copy", "filled", "external", "sops", "existing")
_PASSWORD_LENGTH = 32


class Copied(NamedTuple):
    source: str | None
    """`source` or `source/name`; None for the Platform's default."""


class Filled(NamedTuple):
    """Someone else writes its value on the cluster."""


class Existing(NamedTuple):
    """It is not ours."""


class Encrypted(NamedTuple):
    path: str
    """Of a SOPS file, as written."""


class Password(NamedTuple):
    length: int
    digits: int | None
    """None leaves them to the generator, which takes a quarter."""
    symbols: int


class Generator(NamedTuple):
    kind: str
    name: str


class External(NamedTuple):
    """External Secrets writes it."""

    name: str | None
    """The ExternalSecret's, if not the Secret's."""
    store: str | None
    store_kind: str
    entries: Sequence[str]
    """Those in the store whose properties all become keys."""
    data: Mapping[str, Body]
    """Each single key's `remoteRef`."""
    passwords: Mapping[str, Password]
    generator: Generator | None
    template: Mapping[str, str]
    labels: Mapping[str, str]
    refresh_interval: str | None


SecretSource = Copied | Filled | Existing | Encrypted | External


class Secret(NamedTuple):
    type: str | None
    source: SecretSource | None
    """None only until it is checked."""
    written_sources: Sequence[str]
    """The fields that give a source. Once it is checked, there is one."""
    retire: str | None
    metadata: Body


def parse_secret(fields: Body) -> Secret:
    return Secret(
        type=fields.get("type"),
        source=_source(fields),
        written_sources=[name for name in SECRET_SOURCES if name in fields],
        retire=fields.get("retire"),
        metadata=fields.get("metadata", {}),
    )


def _source(fields: Body) -> SecretSource | None:
    if "copy" in fields:
        return Copied(fields["copy"].get("from"))
    if "external" in fields:
        return _external(fields["external"])
    if "sops" in fields:
        return Encrypted(fields["sops"])
    if "filled" in fields:
        return Filled()
    return Existing() if "existing" in fields else None


def _external(fields: Body) -> External:
    data = {
        key: {"key": remote} if isinstance(remote, str) else remote
        for key, remote in sorted(fields.get("data", {}).items())
    }
    return External(
        name=fields.get("name"),
        store=fields.get("store"),
        store_kind=fields.get("kind", "ClusterSecretStore"),
        entries=one_or_many(fields.get("key", ())),
        data=data,
        passwords={
            key: _password(form) for key, form in sorted(fields.get("generate", {}).items())
        },
        generator=Generator(**fields["generator"]) if "generator" in fields else None,
        template=fields.get("template", {}),
        labels=fields.get("labels", {}),
        refresh_interval=fields.get("refreshInterval"),
    )


def _password(form: Body) -> Password:
    """Leave symbols out unless they are asked for: they break a URL or a shell that holds it."""
    return Password(
        length=int(form.get("length", _PASSWORD_LENGTH)),
        digits=int(form["digits"]) if "digits" in form else None,
        symbols=int(form.get("symbols", 0)),
    )
