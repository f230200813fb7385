"""The Platform that the imported Projects need."""

import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from render.estate.documents.specs import API_VERSION
from render.estate.files import EstateFiles
from render.estate.platform import Platform
from render.flux.sources import FLUX_SYSTEM
from render.importer.carried import but
from render.importer.compare import plain
from render.importer.originals import Original
from render.importer.sections.routes import HTTP_ROUTE, INGRESS, gateway_name
from render.importer.sites import Place, commonest
from render.kube.marks import Durability, durability_of
from render.kube.objects import Body, ObjectId, dig, list_at
from render.layout import EDITOR_SCHEMAS, PLATFORM_FILES
from render.manifests.item import present
from render.text import decode
from render.yaml.writer import dump_for_people

OPEN_TIER = "imported"
"""Has no quota and no Pod Security level, under which an app that runs today might not."""

_SCHEMA_LINE = f"# yaml-language-server: $schema={EDITOR_SCHEMAS}/platform.schema.json\n"


def platform_file(
    files: EstateFiles,
    known: Platform | None,
    has_projects: bool,
    chosen: Mapping[Original, Place],
    usual: Collection[str],
    settings: Body,
) -> dict[str, bytes]:
    """Give a new one, or the one that exists with additions that change none of its Projects.

    `usual` names the environments that stand for a whole cluster. Any other lists its Projects.
    """
    written = known.spec.data if known else {}
    additions: Body = {}
    if not has_projects:
        additions |= present(flux=but(settings["flux"], *written.get("flux", ())))
        additions |= present(ingress="ingress" not in written and settings["ingress"])
    additions |= present(environments=_environments(known, () if has_projects else usual, chosen))
    if needs_open_tier(written) and OPEN_TIER not in written["tiers"]:
        additions["tiers"] = {OPEN_TIER: {}}
    name = next((name for name in PLATFORM_FILES if files.read(name) is not None), None)
    if not name:
        fields = {"apiVersion": API_VERSION, "kind": "Platform", **additions}
        return {PLATFORM_FILES[0]: (_SCHEMA_LINE + dump_for_people(fields, {})).encode()}
    return {name: _extended(files.read(name) or b"", name, additions)} if additions else {}


def needs_open_tier(platform: Mapping[str, Any]) -> bool:
    return bool(dig(platform, "tiers", "default"))


def flux_settings(originals: Collection[Original], path: str) -> Body:
    """Give what most of the Kustomizations that are built from this repository have."""
    namespaces = {each.id.namespace for each in originals}
    home = (
        FLUX_SYSTEM if FLUX_SYSTEM in namespaces else commonest(e.id.namespace for e in originals)
    )
    source = commonest(each.spec.source for each in originals)
    if not source:
        return present(path=path)
    elsewhere = present(namespace=source.namespace != home and source.namespace)
    interval = commonest(str(e.spec.fields.get("interval", "10m")) for e in originals)
    retry = commonest(str(e.spec.fields.get("retryInterval", "1m")) for e in originals)
    keys = [each.spec.fields.get("decryption") for each in originals]
    is_shared = isinstance(keys[0], dict) and all(key == keys[0] for key in keys)
    return present(
        sourceRef={"kind": source.kind, "name": source.name, **elsewhere},
        namespace=home != FLUX_SYSTEM and home,
        interval=interval != "10m" and interval,
        retryInterval=retry != "1m" and retry,
        path=path,
        decryption=is_shared and keys[0],
    )


def ingress_settings(originals: Iterable[Original]) -> Body:
    """Give the Gateway or the class that most routes have. Where charts make all, any Gateway."""
    objects = (found for original in originals for found in original.objects.values())
    named = (entrance for found in objects for entrance in _entrances(found.id, found.body))
    usual = commonest((f, value) for f, value in named if re.fullmatch("[-./:a-z0-9]+", value))
    if usual is None:
        return {}
    field, value = usual
    gateway, _, listener = value.partition(":")
    if not listener:
        return {field: value}
    namespace, _, name = gateway.partition("/")
    return {field: {"name": name, "namespace": namespace, "sectionName": listener}}


def _entrances(name: ObjectId, body: Body) -> Iterator[tuple[str, str]]:
    """List the Gateways or the class that an object names, as fields of `ingress`."""
    if name.group_kind == HTTP_ROUTE:
        for parent in list_at(plain(body), "spec", "parentRefs"):
            if isinstance(parent, dict) and "kind" not in parent:
                yield "gateway", gateway_name(parent, name.namespace)
    elif name.group_kind == (HTTP_ROUTE[0], "Gateway"):
        yield "gateway", f"{name.namespace}/{name.name}"
    elif name.group_kind == INGRESS and dig(body, "spec", "ingressClassName"):
        yield "className", str(body["spec"]["ingressClassName"])


def _environments(
    known: Platform | None, open_to_all: Collection[str], chosen: Mapping[Original, Place]
) -> Body:
    added: Body = {}
    for name in sorted({place.environment for place in chosen.values()}):
        members = {each: place for each, place in chosen.items() if place.environment == name}
        projects = sorted({place.project for place in members.values()})
        environment = known.environments.get(name) if known else None
        if environment is None:
            listed = present(projects=name not in open_to_all and projects)
            added[name] = _new_environment(members) | listed
        elif environment.projects is not None and not environment.is_file:
            added[name] = {"projects": list(dict.fromkeys([*environment.projects, *projects]))}
    if added and known and "environments" not in known.spec.data:
        return {"default": {}, **added}
    return added


def _new_environment(members: Mapping[Original, Place]) -> Body:
    clusters = sorted({place.cluster for place in members.values()})
    durabilities = (durability_of(f.body) for each in members for f in each.objects.values())
    return present(
        cluster=len(clusters) == 1 and clusters[0],
        clusters=len(clusters) > 1 and {cluster: {} for cluster in clusters},
        ephemeral=Durability.EPHEMERAL in durabilities,
    )


def _extended(data: bytes, file: str, additions: Body) -> bytes:
    """Add fields to the Platform's file. Its comments and quotes stay."""
    from ruamel.yaml import YAML

    def add(mapping: Any, more: Body) -> None:
        for key, value in more.items():
            if isinstance(mapping.get(key), dict) and isinstance(value, dict):
                add(mapping[key], value)
            else:
                mapping[key] = value

    yaml, text = YAML(), io.StringIO(newline="\r\n" if b"\r\n" in data else "\n")
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    document = next(filter(None, yaml.load_all(decode(data, file))))
    add(document, additions)
    yaml.dump(document, text)
    return text.getvalue().encode()
