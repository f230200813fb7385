"""Make a Project's Placements: override, add the tier's defaults, and replace placeholders."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from render.diagnostics import Problems
from render.estate.bundle import DEFAULT_TIER, Bundle, locate, named_files
from render.estate.defaults import with_defaults
from render.estate.directory import Directory, clusters_of, namespace_in
from render.estate.documents.schema import hold_to_schema
from render.estate.documents.source import Layers
from render.estate.environments import Environment
from render.estate.expansion import Expansion, named_projects
from render.estate.model.project import Project, parse_project
from render.estate.overrides import overridden, overrides_of, part_set_by, with_override_files
from render.estate.placement import Placement, Recovery
from render.estate.platform import Platform
from render.estate.platform_vars import PlatformVars
from render.kube.objects import Body, mapping_at
from render.yaml.reader import YamlPath

_PROJECT_IN_TEMPLATE = re.compile(rb"""\bprojects(?:\.|\[["'])([-a-z0-9]+)(?:["']\])?\.namespace""")


class _Merged(NamedTuple):
    """A Project in one environment, before anything that depends on the cluster."""

    fields: Body
    tier: Body
    bundle: Bundle
    layers: Layers
    damaged: frozenset[str]


def place(
    bundle: Bundle,
    environment: Environment,
    platform: Platform,
    problems: Problems,
    directory: Directory | None = None,
) -> list[Placement]:
    """Make one for each cluster; none if the Project is not enabled, or is beyond repair."""
    directory = directory or Directory(environment)
    merged = _merge(with_override_files(bundle, environment), environment, problems)
    if merged is None:
        return []
    placements = []
    for cluster in clusters_of(merged.fields, environment):
        if directory.shared_elsewhere(bundle.name, cluster):
            continue
        if placement := _place_on(cluster, merged, directory, platform, problems):
            placements.append(placement)
    return placements


def _merge(bundle: Bundle, environment: Environment, problems: Problems) -> _Merged | None:
    sources = {name: claim.source for name, claim in bundle.claims.items()}
    layers = Layers(bundle.project.source, overrides_of(bundle, environment), sources)
    fields = overridden(bundle, environment)
    damaged = bundle.project.damaged.union(*(claim.damaged for claim in bundle.claims.values()))
    if layers.overrides:
        valid, cut = hold_to_schema("Project", fields, layers.at, problems)
        if valid is None:
            return None
        fields, damaged = valid, damaged | cut
    if not fields.get("enabled", True):
        return None
    if bundle.keeps_braces:
        fields.setdefault("expandVars", False)
    tier_name = fields.get("tier", DEFAULT_TIER)
    tier = bundle.tiers.get(tier_name, {})
    if defaults := mapping_at(tier, "defaults", "workloads"):
        workloads = fields.get("workloads", {}).items()
        fields["workloads"] = {name: with_defaults(own, defaults) for name, own in workloads}
        there = ("tiers", tier_name, "defaults", "workloads")
        layers = layers._replace(defaults=(bundle.platform, there))
    return _Merged(fields, tier, bundle, layers, damaged)


def _place_on(
    cluster: str, merged: _Merged, directory: Directory, platform: Platform, problems: Problems
) -> Placement | None:
    environment = directory.environment
    context = _context(merged, environment, cluster)
    written = repr(merged.fields)
    named = _projects_in_templates(merged, directory, cluster)
    if "projects." in written:
        named |= named_projects(merged.fields)
    if named:
        namespaces = {name: {"namespace": directory.namespace_of(name, cluster)} for name in named}
        context["projects"] = namespaces
    fields, damaged = merged.fields, merged.damaged
    if "{{" in written or merged.layers.defaults:
        expanded, cut = _expanded(merged, context, problems)
        if expanded is None:
            return None
        fields, damaged = expanded, damaged | cut
    if reason := environment.on(cluster).retire:
        fields = {"retire": reason, **fields}
    project = parse_project(fields)
    return Placement(
        project=project,
        environment=environment,
        cluster=cluster,
        namespace=context["namespace"],
        kustomization=project.flux.name or f"{environment.name}-{project.name}",
        tier_name=fields.get("tier"),
        tier=merged.tier,
        context=context,
        platform=_platform_for(project, platform, environment, context, problems),
        bundle=merged.bundle,
        layers=merged.layers._replace(templates=_fields_of_made_claims(project)),
        damaged=damaged,
        named_projects=named,
        overridden_fields=[part_set_by(each.fields, fields) for each in merged.layers.overrides],
        recovery=_recovery(project, merged, platform, environment, cluster, problems),
    )


def _context(merged: _Merged, environment: Environment, cluster: str) -> Body:
    fields = merged.fields
    project = {"name": fields["name"], "tier": fields.get("tier", DEFAULT_TIER)}
    if "owner" in fields:
        project["owner"] = fields["owner"]
    return {
        "project": project,
        "namespace": namespace_in(fields, environment),
        "environment": environment.name,
        "cluster": cluster,
        "vars": {**merged.tier.get("vars", {}), **environment.vars, **environment.on(cluster).vars},
    }


def _projects_in_templates(
    merged: _Merged, directory: Directory, cluster: str
) -> dict[str, YamlPath]:
    """Find the Projects whose namespaces the Project's and its tier's templates name."""
    paths: dict[str | None, YamlPath] = {}
    for written in merged.tier.get("templates", ()):
        paths[locate(merged.bundle.platform, written)] = ("tier",)
    for field, written in named_files(merged.fields):
        if isinstance(written, str) and written.endswith(".j2"):
            paths[locate(merged.layers.project, written)] = field
    named = {}
    for path, field in paths.items():
        if path and path.endswith(".j2"):
            for name in _PROJECT_IN_TEMPLATE.findall(merged.bundle.files.get(path, b"")):
                if directory.knows(name.decode(), cluster):
                    named[name.decode()] = field
    return named


def _expanded(
    merged: _Merged, context: Body, problems: Problems
) -> tuple[Body | None, frozenset[str]]:
    """Replace the placeholders, and hold the result to the schema."""
    at, reported = merged.layers.at, len(problems.found)
    expansion = Expansion(
        context=context,
        expand_vars=merged.fields.get("expandVars"),
        file_fields={field for field, _ in named_files(merged.fields)},
        at=at,
        problems=problems,
        is_pinned=bool(merged.layers.project.pin),
    )
    expanded = expansion.of(_without_anchors(merged.fields))
    if len(problems.found) > reported:
        return None, frozenset()
    return hold_to_schema("Project", expanded, at, problems, is_expanded=True)


def _without_anchors(fields: Body) -> Body:
    return {key: value for key, value in fields.items() if not key.startswith("x-")}


def _fields_of_made_claims(project: Project) -> Mapping[str, YamlPath]:
    """Say where each claim stands that a StatefulSet or a chart makes."""
    fields = {name: replica.field for name, replica in project.replica_claims.items()}
    for name, claim in project.claims.items():
        if claim.release:
            fields[name] = ("releases", claim.release, "claims", name)
    return fields


def _platform_for(
    project: Project,
    platform: Platform,
    environment: Environment,
    context: Body,
    problems: Problems,
) -> Platform:
    if not platform.has_placeholders:
        return platform
    expansion = PlatformVars(platform, project, context, problems)
    backup = platform.backup if environment.ephemeral else expansion.backup_settings()
    return platform._replace(storage_class=expansion.storage_class(), backup=backup)


def _recovery(
    project: Project,
    merged: _Merged,
    platform: Platform,
    environment: Environment,
    cluster: str,
    problems: Problems,
) -> Recovery | None:
    former = environment.on(cluster).recover_from
    if not former:
        return None
    as_before = _context(merged, environment, former)
    if former not in environment.clusters:
        as_before["vars"] = _context(merged, environment, cluster)["vars"]
    return Recovery(former, PlatformVars(platform, project, as_before, problems).backup_settings())
