"""The Platform that the imported Projects need, and the environment that each goes to."""

import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from render.estate.documents.specs import API_VERSION
from render.estate.files import EstateFiles
from render.estate.platform import Platform
from render.flux.sources import FLUX_SYSTEM
from render.importer.carried import but, is_rendered
from render.importer.compare import plain
from render.importer.draft import Subject
from render.importer.originals import Obstacle, Original
from render.importer.sections.routes import HTTP_ROUTE, INGRESS, gateway_name
from render.kube import marks
from render.kube.marks import Durability, durability_of
from render.kube.objects import Body, dig, labels, list_at
from render.layout import EDITOR_SCHEMAS, PLATFORM_FILES, RENDERED_CLUSTERS
from render.manifests.item import present
from render.text import decode
from render.yaml.writer import dump_for_people

OPEN_TIER = "imported"
"""Has no quota and no Pod Security level, under which an app that runs today might not."""

_Value = TypeVar("_Value")
_SCHEMA_LINE = f"# yaml-language-server: $schema={EDITOR_SCHEMAS}/platform.schema.json\n"


class Site(NamedTuple):
    """Where a Kustomization's Project goes, in the Platform's names."""

    environment: str
    cluster: str


class Place(NamedTuple):
    """A site, and the Project's name."""

    environment: str
    cluster: str
    project: str


def as_name(text: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", text.lower()))[:63].strip("-") or "main"


def commonest(values: Iterable[_Value]) -> _Value | None:
    return next(iter(Counter(values).most_common(1)), (None,))[0]


def sites(originals: Sequence[Original], platform: Platform | None) -> dict[Original, Site]:
    """`originals` are all of the repository's. `platform` is None until there is one."""
    clusters = {each.cluster: as_name(each.cluster) for each in originals}
    environments = platform.environments.values() if platform else ()
    known = {cluster for environment in environments for cluster in environment.clusters}
    by_hand = {e.cluster for e in originals if e.parent and not rendered_for(e.spec.path)}
    by_hand &= {e.cluster for e in originals if e.parent and not is_rendered(e.manifest.body)}
    if len(known) == len(by_hand) == 1:
        clusters |= dict.fromkeys(by_hand, *known)
    clusters |= {
        e.cluster: name for e in originals if (name := rendered_for(e.spec.path)) and e.parent
    }

    def site(original: Original) -> Site:
        cluster = clusters[original.cluster]
        there = [each for each in environments if cluster in each.clusters]
        there.sort(key=lambda e: (bool(e.promote_from), e.ephemeral, len(e.suffix)))
        own = str(labels(original.manifest.body).get(marks.ENVIRONMENT, ""))
        return Site(own or (there[0].name if there else cluster), cluster)

    return {original: site(original) for original in originals}


def rendered_for(path: str) -> str | None:
    """The cluster whose rendered Kustomizations lie at the path."""
    found = re.search(f"(?:^|/){RENDERED_CLUSTERS}/([^/]+)$", path)
    return found[1] if found else None


def unfit_environment(subject: Subject) -> Obstacle | None:
    environment = subject.environment
    fix = "import it into an estate of its own with --dir, and then move the Project here"
    if environment.promote_from:
        return Obstacle(f"its environment '{environment.name}' renders only pins", fix)
    if environment.ephemeral and not is_rendered(subject.original.manifest.body):
        return Obstacle(f"its environment '{environment.name}' is ephemeral, so keeps no data", fix)
    if not subject.namespace.endswith(environment.suffix):
        return Obstacle(f"its namespace lacks the suffix of '{environment.name}'", fix)
    return None


def platform_file(
    files: EstateFiles,
    known: Platform | None,
    has_projects: bool,
    chosen: Mapping[Original, Place],
    usual: Collection[str],
    settings: Body,
) -> dict[str, bytes]:
    """A new one, or the one that exists with additions which change none of its Projects.

    `usual` names the environments that stand for a whole cluster. Any other lists its Projects.
    """
    written = known.spec.data if known else {}
    additions = (
        {}
        if has_projects
        else present(
            flux=but(settings["flux"], *written.get("flux", ())),
            ingress="ingress" not in written and settings["ingress"],
        )
    )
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
    """What most of the Kustomizations that are built from this repository have."""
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
    """The Gateway or the class that most routes have. Where charts make them all, a Gateway."""
    votes: list[tuple[str, str]] = []
    for name, found in (item for original in originals for item in original.objects.items()):
        if name.group_kind == HTTP_ROUTE:
            parents = list_at(plain(found.body), "spec", "parentRefs")
            gateways = (p for p in parents if isinstance(p, dict) and "kind" not in p)
            votes += (("gateway", gateway_name(each, name.namespace)) for each in gateways)
        elif name.group_kind == (HTTP_ROUTE[0], "Gateway"):
            votes.append(("gateway", f"{name.namespace}/{name.name}"))
        elif name.group_kind == INGRESS and (each := dig(found.body, "spec", "ingressClassName")):
            votes.append(("className", str(each)))
    if not (vote := commonest(vote for vote in votes if re.fullmatch("[-./:a-z0-9]+", vote[1]))):
        return {}
    field, (value, _, listener) = vote[0], vote[1].partition(":")
    namespace, _, gateway = value.partition("/")
    with_listener = {"name": gateway, "namespace": namespace, "sectionName": listener}
    return {field: with_listener if listener else value}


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
    """Comments and quotes stay."""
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
