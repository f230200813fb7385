"""An ExternalSecret, and the generators of its passwords."""

from collections.abc import Iterator, Mapping

from render.digest import hashed_name
from render.estate.model.checker import Fields
from render.estate.model.secret import PASSWORD_LENGTH, Secret
from render.estate.model.values import one_or_many
from render.estate.placement import Placement
from render.kube.data import generates_secret
from render.manifests.item import Data, new_object, present

_GENERATORS = "generators.external-secrets.io/v1alpha1"


def external_secret_objects(
    placement: Placement, name: str, secret: Secret, annotations: Mapping[str, str]
) -> Iterator[Data]:
    """`annotations` are for the Secret that it writes."""
    external = secret.sources["external"]
    sources: list[Data] = [
        {"extract": {"key": key}} for key in one_or_many(external.get("key", ()))
    ]
    if generator := external.get("generator"):
        sources.append(_from_generator(generator["kind"], generator["name"]))
    for key, form in sorted(external.get("generate", {}).items()):
        password = hashed_name(name, f"{name}/{key}")
        yield new_object(placement, _GENERATORS, "Password", password, spec=_password(form))
        rewrite = [{"regexp": {"source": "^password$", "target": key}}]
        sources.append(_from_generator("Password", password) | {"rewrite": rewrite})
    template = present(
        type=secret.type,
        metadata=present(labels=external.get("labels"), annotations=annotations),
        data=external.get("template"),
    )
    store = {"kind": external.get("kind", "ClusterSecretStore"), "name": external.get("store")}
    spec = present(
        **_refresh(external, sources),
        secretStoreRef=store["name"] and store,
        target=present(name=name, template=template),
        data=[_entry(key, remote) for key, remote in sorted(external.get("data", {}).items())],
        dataFrom=sources,
    )
    own_name = external.get("name", name)
    yield new_object(placement, "external-secrets.io/v1", "ExternalSecret", own_name, spec=spec)


def _refresh(external: Fields, sources: list[Data]) -> Data:
    """Each refresh runs the generators again, and so does any edit under another policy."""
    if "refreshInterval" not in external and generates_secret({"spec": {"dataFrom": sources}}):
        return {"refreshPolicy": "CreatedOnce"}
    return {"refreshInterval": external.get("refreshInterval", "1h")}


def _entry(key: str, remote: str | Fields) -> Data:
    return {"secretKey": key, "remoteRef": {"key": remote} if isinstance(remote, str) else remote}


def _from_generator(kind: str, name: str) -> Data:
    return {"sourceRef": {"generatorRef": {"apiVersion": _GENERATORS, "kind": kind, "name": name}}}


def _password(form: Fields) -> Data:
    """Without symbols unless asked for, since they break a URL or a shell that holds it."""
    spec = {"length": PASSWORD_LENGTH, "symbols": 0, **{k: int(v) for k, v in form.items()}}
    return {**dict(sorted(spec.items())), "noUpper": False, "allowRepeat": True}
