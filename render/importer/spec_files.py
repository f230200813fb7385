"""One Project's spec, from its drafts for each environment and cluster."""

from collections.abc import Collection, Mapping, Sequence

from render.importer.comments import existing_part
from render.importer.draft import Draft
from render.importer.file_layout import FileLayout
from render.importer.originals import Obstacle
from render.importer.overrides import base_and_overrides
from render.importer.platform import OPEN_TIER, needs_open_tier
from render.kube.objects import Body
from render.layout import EDITOR_SCHEMAS, PROJECTS
from render.manifests.item import present
from render.text import printable
from render.yaml.reader import YamlPath
from render.yaml.writer import dump_for_people

_SCHEMA_LINE = f"# yaml-language-server: $schema=../../{EDITOR_SCHEMAS}/project.schema.json\n"
_ORDER = (
    *("apiVersion", "kind", "name", "owner", "tier", "cluster", "retire", "expandVars", "flux"),
    *("dependsOn", "namespace", "claims", "configs", "secrets", "workloads", "routes", "releases"),
    *("manifests", "patches", "environments"),
)
UNLIKE = Obstacle("no override can say how it differs between its places", "write the spec by hand")


def spec_path(name: str) -> str:
    return f"{PROJECTS}/{name}/project.yaml"


def write_spec(
    drafts: Sequence[Draft], layout: FileLayout, namespaces: Mapping[str, Collection[str]]
) -> bytes | Obstacle:
    """Write one spec from the drafts for each place. `namespaces` has each environment's."""
    by_environment: dict[str, Body] = {}
    for draft in drafts:
        fields = layout.fields_of(draft) | _place_fields(draft, drafts)
        if by_environment.setdefault(draft.subject.environment.name, fields) != fields:
            return UNLIKE
    found = base_and_overrides(by_environment)
    if found is None:
        return UNLIKE
    base, overrides = found
    own_namespaces = {draft.subject.namespace for draft in drafts}
    environments = {}
    for name, environment in drafts[0].subject.platform.environments.items():
        # An environment that lists its Projects also gets those that make their namespaces.
        is_drawn_in = not own_namespaces.isdisjoint(namespaces.get(name, ())) and (
            base.get("namespace", {}).get("create", True)
        )
        if name in overrides:
            environments[name] = _in_order(overrides[name])
        elif environment.projects is None or is_drawn_in:
            environments[name] = {"enabled": False}
    fields = _in_order(base | present(environments=present(**environments)))
    text = dump_for_people(fields, _comments(drafts, fields))
    return (_SCHEMA_LINE + text + _loose_comments(drafts)).encode()


def _place_fields(draft: Draft, drafts: Sequence[Draft]) -> Body:
    subject = draft.subject
    clusters = {d.subject.cluster for d in drafts if d.subject.environment is subject.environment}
    is_on_one = len(clusters) == 1 and clusters != subject.environment.clusters.keys()
    return present(
        tier=needs_open_tier(subject.platform.spec.data) and OPEN_TIER,
        cluster=is_on_one and subject.cluster,
    )


def _in_order(fields: Body) -> Body:
    return {key: fields[key] for key in _ORDER if key in fields}


def _comments(drafts: Sequence[Draft], fields: Body) -> dict[YamlPath, str]:
    """Put each comment at its field: in an override that has the field, unless all say the same."""
    lines: dict[YamlPath, list[str]] = {}
    for draft in drafts:
        override = ("environments", draft.subject.environment.name)
        for field, texts in draft.comments.items():
            in_base = existing_part(field, fields)
            in_override = existing_part((*override, *field), fields)
            depth = len(in_override) - len(override)
            is_common = all(texts == other.comments.get(field) for other in drafts)
            is_own = depth > len(in_base) or (depth == len(field) and not is_common)
            known = lines.setdefault(in_override if is_own else in_base or ("name",), [])
            known += [text for text in texts if text not in known]
    return {field: "\n".join(texts) for field, texts in lines.items()}


def _loose_comments(drafts: Sequence[Draft]) -> str:
    by_file = {path: texts for draft in drafts for path, texts in draft.loose_comments.items()}
    lines = []
    for path, texts in by_file.items():
        heading = " ".join(printable(path).split())
        lines += ["", f"# From {heading}:", *(f"# {text}" for text in dict.fromkeys(texts))]
    return "".join(f"{line}\n" for line in lines)
