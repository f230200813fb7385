"""Environments: those of the Platform, and those that are files of their own."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from render.diagnostics import Code, Position, Problems, suggest
from render.estate.bundle import FileOverride, ReadFile, gather_override
from render.estate.documents.source import Override, Source, Spec
from render.estate.documents.specs import API_VERSION, read_specs
from render.estate.files import EstateFiles, is_litter
from render.files.snapshot import YAML_SUFFIXES
from render.kube.objects import Body
from render.layout import ENVIRONMENTS
from render.yaml.reader import YamlPath


class Cluster(NamedTuple):
    """What an environment says of one of its clusters."""

    vars: Mapping[str, object] = {}
    retire: str | None = None
    recover_from: str | None = None
    """While it is being recovered, the cluster that made the backups."""


class Environment(NamedTuple):
    name: str
    clusters: Mapping[str, Cluster]
    lists_clusters: bool
    """Whether it has `clusters`, and so a folder of objects for each."""
    suffix: str
    vars: Body
    projects: Sequence[str] | None
    """Those that it holds, with what they need. None for all."""
    promote_from: str | None
    needs_approval: bool
    ephemeral: bool
    recover: bool | Mapping[str, str]
    source: Source
    field: YamlPath
    """Where it stands in `source`; empty for a file of its own."""
    overrides: Mapping[str, FileOverride] = {}
    """By Project. Only a file of its own has any."""

    @property
    def is_preview(self) -> bool:
        return self.ephemeral and self.is_file

    @property
    def is_file(self) -> bool:
        return not self.field

    def on(self, cluster: str) -> Cluster:
        """Give what holds on a cluster, which may be one that only a Project names."""
        unlisted = Cluster(recover_from=_recovery_source(self.recover, cluster))
        return self.clusters.get(cluster, unlisted)

    def at(self, *field: str | int, key: bool = False) -> Position:
        return self.source.at(*self.field, *field, key=key)


def read_environment_files(files: EstateFiles, problems: Problems) -> Iterator[Spec]:
    """Read the Environment files. The folder's name is common, so others' may lie there too."""
    for path in files.under(ENVIRONMENTS):
        if not path.lower().endswith(YAML_SUFFIXES) or is_litter(path):
            continue
        data = files.read(path) or b""
        text = data.replace(b"\0", b"")
        is_ours = re.search(rb"apiVersion\W+render/", text)  # stray characters get their error
        if is_ours and not re.search(rb"(?m)^kind: (Platform|Project|Claim|Pin)\b", text):
            yield from read_specs(data, path, ["Environment"], problems)
        elif re.search(rb"(?m)^kind: Environment\b", text) and not re.search(rb"\.\w+/v\d", text):
            cause = "this file looks like an Environment, and is not read"
            fix = f"start it with 'apiVersion: {API_VERSION}'"
            problems.warn(Position(path, 1, 1), Code.NOT_A_SPEC, cause, fix)
        elif not text.strip():
            cause = "this file is empty, so an Environment that it held is no longer rendered"
            problems.warn(Position(path, 1, 1), Code.NOT_A_SPEC, cause, "fill or delete it")


def parse_environments(
    platform: Spec, files: Sequence[Spec], read: ReadFile, problems: Problems
) -> dict[str, Environment]:
    """Read all environments, each after the one that it is promoted from."""
    written = platform.data.get("environments") or {"default": {}}
    found = {
        name: _environment(name, fields, platform.source, ("environments", name), problems)
        for name, fields in written.items()
    }
    for spec in files:
        name = spec.data["name"]
        environment = _environment(name, spec.data, spec.source, (), problems)
        environment = environment._replace(overrides=_overrides(spec, platform, read, problems))
        if (first := found.setdefault(name, environment)) is not environment:
            cause = f"the environment '{name}' is also defined at {first.at()}"
            problems.add(spec.source.at("name"), Code.DUPLICATE, cause, "rename or remove one")
    depths = {name: _stages_before(name, found, problems) for name in found}
    return dict(sorted(found.items(), key=lambda item: depths[item[0]]))


def _overrides(
    environment: Spec, platform: Spec, read: ReadFile, problems: Problems
) -> dict[str, FileOverride]:
    written = environment.data.get("overrides", {})
    if written and "promoteFrom" in environment.data and not environment.data.get("ephemeral"):
        cause = "no pin holds these overrides, so they would change the stage without a promotion"
        fix = "move each under its Project's environments, or use: render promote --set"
        problems.add(environment.source.at("overrides", key=True), Code.CONFLICT, cause, fix)
    overrides = {}
    for name, fields in written.items():
        override = Override(fields, environment.source, ("overrides", name))
        overrides[name] = gather_override(override, platform, read, problems)
    return overrides


def _environment(
    name: str, fields: Body, source: Source, field: YamlPath, problems: Problems
) -> Environment:
    listed = fields.get("clusters") or {fields.get("cluster", "main"): {}}
    recover = fields.get("recover", False)
    environment = Environment(
        name=name,
        clusters={
            cluster: Cluster(
                vars=own.get("vars", {}),
                retire=own.get("retire"),
                recover_from=_recovery_source(own.get("recover", recover), cluster),
            )
            for cluster, own in sorted(listed.items())
        },
        lists_clusters="clusters" in fields,
        suffix=fields.get("namespaceSuffix", ""),
        vars=fields.get("vars", {}),
        projects=fields.get("projects"),
        promote_from=fields.get("promoteFrom"),
        needs_approval=fields.get("approval") == "manual",
        ephemeral=fields.get("ephemeral", False),
        recover=recover,
        source=source,
        field=field,
    )
    if "cluster" in fields and "clusters" in fields:
        cause, fix = "cluster and clusters exclude each other", "list them all under clusters"
        problems.add(environment.at("cluster"), Code.CONFLICT, cause, fix)
    if environment.needs_approval and not environment.promote_from:
        cause = f"'{name}' renders the specs directly, so nothing there waits for approval"
        fix = "add promoteFrom, or remove approval"
        problems.add(environment.at("approval"), Code.CONFLICT, cause, fix)
    if environment.ephemeral and any(each.recover_from for each in environment.clusters.values()):
        cause = f"'{name}' is ephemeral, so it has no backups to recover from"
        problems.add(environment.at("ephemeral"), Code.CONFLICT, cause, "remove recover")
    return environment


def _recovery_source(recover: bool | Mapping[str, str], cluster: str) -> str | None:
    if isinstance(recover, bool):
        return cluster if recover else None
    return recover.get("cluster", cluster)


def _stages_before(name: str, known: Mapping[str, Environment], problems: Problems) -> int:
    chain = [name]
    while earlier := known[chain[-1]].promote_from:
        if earlier in known and earlier not in chain:
            chain.append(earlier)
            continue
        at = known[chain[-1]].at("promoteFrom")
        if earlier not in known:
            cause = f"there is no environment '{earlier}'"
            problems.add(at, Code.UNKNOWN_REFERENCE, cause, suggest(earlier, known))
        elif earlier == name == min(chain):
            cause = "promotion has a cycle: " + " <- ".join([*chain, earlier])
            problems.add(at, Code.CYCLE, cause, "remove promoteFrom from the first stage")
        break
    return len(chain)
