"""An ExternalSecret, and the generators of its passwords."""

from collections.abc import Mapping

from render.digest import hashed_name
from render.estate.model.secret import External, Password
from render.estate.placement import Placement
from render.kube.data import generates_secret
from render.kube.objects import Body
from render.manifests.item import new_object, present

_GENERATORS = "generators.external-secrets.io/v1alpha1"


def password_generators(placement: Placement, name: str, external: External) -> list[Body]:
    return [
        new_object(placement, _GENERATORS, "Password", _password_name(name, key), spec=_spec(form))
        for key, form in external.passwords.items()
    ]


def external_secret(
    placement: Placement,
    name: str,
    external: External,
    type_: str | None,
    annotations: Mapping[str, str],
) -> Body:
    """Make the ExternalSecret. `name`, `type_` and `annotations` are those of its Secret."""
    sources = _sources(name, external)
    template = present(
        type=type_,
        metadata=present(labels=external.labels, annotations=annotations),
        data=external.template,
    )
    spec = present(
        **_refresh(external, sources),
        secretStoreRef=external.store and {"kind": external.store_kind, "name": external.store},
        target=present(name=name, template=template),
        data=[{"secretKey": key, "remoteRef": remote} for key, remote in external.data.items()],
        dataFrom=sources,
    )
    own_name = external.name or name
    return new_object(placement, "external-secrets.io/v1", "ExternalSecret", own_name, spec=spec)


def _sources(name: str, external: External) -> list[Body]:
    sources: list[Body] = [{"extract": {"key": entry}} for entry in external.entries]
    if external.generator:
        sources.append(_from_generator(external.generator.kind, external.generator.name))
    for key in external.passwords:
        source = _from_generator("Password", _password_name(name, key))
        sources.append(source | {"rewrite": [{"regexp": {"source": "^password$", "target": key}}]})
    return sources


def _refresh(external: External, sources: list[Body]) -> Body:
    """Draw a value once: each refresh would run the generators again, and so would any edit."""
    if not external.refresh_interval and generates_secret({"spec": {"dataFrom": sources}}):
        return {"refreshPolicy": "CreatedOnce"}
    return {"refreshInterval": external.refresh_interval or "1h"}


def _from_generator(kind: str, name: str) -> Body:
    return {"sourceRef": {"generatorRef": {"apiVersion": _GENERATORS, "kind": kind, "name": name}}}


def _password_name(secret: str, key: str) -> str:
    return hashed_name(secret, f"{secret}/{key}")


def _spec(password: Password) -> Body:
    digits = {} if password.digits is None else {"digits": password.digits}
    return {
        **digits,
        "length": password.length,
        "symbols": password.symbols,
        "noUpper": False,
        "allowRepeat": True,
    }
