"""A container's environment: single variables, and whole configs and Secrets."""

from typing import NamedTuple

from render.kube.objects import Body


class Variable(NamedTuple):
    """Once it is checked, it has one of `text`, `pod_field`, `config` and `secret`."""

    name: str
    text: str | None = None
    pod_field: str | None = None
    config: str | None = None
    secret: str | None = None
    key: str | None = None
    """The key in that config or Secret."""
    is_optional: bool = False


class EnvSource(NamedTuple):
    """A config or a Secret whose keys all become variables."""

    config: str | None
    secret: str | None
    prefix: str | None


def parse_variable(name: str, written: str | Body) -> Variable:
    if isinstance(written, str):
        return Variable(name, written)
    return Variable(
        name=name,
        pod_field=written.get("field"),
        config=written.get("config"),
        secret=written.get("secret"),
        key=written.get("key"),
        is_optional=written.get("optional", False),
    )


def parse_env_source(fields: Body) -> EnvSource:
    return EnvSource(fields.get("config"), fields.get("secret"), fields.get("prefix"))
