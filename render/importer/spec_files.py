"""One Project's files, from its drafts for each environment and cluster."""

import posixpath
from collections.abc import Sequence

from render.importer.compare import patch_between
from render.importer.draft import Draft, Subject
from render.importer.originals import Obstacle
from render.importer.platform import OPEN_TIER, needs_open_tier
from render.importer.project import draft_project
from render.kube.merging import merge
from render.kube.objects import Body
from render.layout import EDITOR_SCHEMAS, PROJECTS
from render.manifests.item import present
from render.yaml.reader import YamlPath
from render.yaml.writer import dump_for_people

_SCHEMA_LINE = f"# yaml-language-server: $schema=../../{EDITOR_SCHEMAS}/project.schema.json\n"
_ORDER = (
    *("apiVersion", "kind", "name", "owner", "tier", "cluster", "retire", "flux", "dependsOn"),
    *("namespace", "claims", "configs", "secrets", "workloads", "routes", "releases", "manifests"),
    *("patches", "environments"),
)
UNLIKE = Obstacle("no override can say how it differs between its places", "write the spec by hand")


def spec_path(name: str) -> str:
    return f"{PROJECTS}/{name}/project.yaml"


def project_files(placed: Sequence[tuple[Subject, str]]) -> dict[str, bytes] | Obstacle:
    """`placed` has a subject and its cluster for each place where the Project is to run."""
    files: dict[str, bytes] = {}
    comments: dict[YamlPath, str] = {}
    by_environment: dict[str, Body] = {}

    def clashes(draft: Draft) -> bool:
        return any(files.get(path, data) != data for path, data in draft.files.items())

    for subject, _ in placed:
        environment = subject.environment
        draft = draft_project(subject)
        if isinstance(draft, Draft) and clashes(draft):
            draft = draft_project(subject._replace(folder=f"{environment.name}/"))
        if isinstance(draft, Obstacle):
            return draft
        first, *more = clusters = {c for each, c in placed if each.environment is environment}
        fields = draft.fields | present(
            tier=needs_open_tier(subject.platform.spec.data) and OPEN_TIER,
            cluster=not more and clusters != environment.clusters.keys() and first,
        )
        if by_environment.setdefault(environment.name, fields) != fields or clashes(draft):
            return UNLIKE
        files, comments = files | draft.files, draft.comments | comments
    base, overrides = next(iter(by_environment.values())), {}
    for name, environment in subject.platform.environments.items():
        if name in by_environment:
            overrides[name] = patch_between(base, by_environment[name], by_name=False)
            if merge(base, overrides[name], by_name=False) != by_environment[name]:
                return UNLIKE
        elif environment.projects is None:
            overrides[name] = {"enabled": False}
    fields = base | present(environments=present(**overrides))
    text = dump_for_people({key: fields[key] for key in _ORDER if key in fields}, comments)
    folder = posixpath.dirname(spec_path(subject.name))
    files = {f"{folder}/{path}": content for path, content in files.items()}
    return {spec_path(subject.name): (_SCHEMA_LINE + text).encode(), **files}
