"""Render a draft in memory, with the code that renders every spec."""

import json
from typing import Any, NamedTuple

from render.diagnostics import Position, Problems
from render.estate.bundle import Bundle
from render.estate.checks.project import check_placement
from render.estate.documents.schema import spec_shape
from render.estate.documents.source import Layers, Source, Spec
from render.estate.place import place
from render.estate.placement import Placement
from render.estate.resolve import Relations, Residents, Resolved
from render.importer.carried import unmarked
from render.importer.compare import plain
from render.importer.draft import Draft
from render.kube.objects import Body, ObjectId, pod_spec
from render.manifests.assemble import assemble
from render.manifests.finishing import finish
from render.manifests.generate import generate
from render.manifests.item import Item
from render.schema.shapes import schema_faults
from render.yaml.reader import Shape, YamlPath

_NO_TEXT = Source("project.yaml", "kind: Project", 0)


class Trial(NamedTuple):
    objects: dict[ObjectId, Body]
    """Those that the guesses stand for, without marks."""
    faults: dict[YamlPath, str]


class _Fields(Layers):
    """A draft has no lines, so a fault's place is its field."""

    def at(self, *path: str | int, key: bool = False) -> Position:
        if len(path) > 1 and path[0] == "claims" and path[1] in self.templates:
            path = (*self.templates[str(path[1])], *path[2:])
        return Position(json.dumps(path))

    def is_bare(self, *path: str | int) -> bool:
        return False


def try_out(draft: Draft, *, only_workloads: bool = False) -> Trial:
    subject, problems = draft.subject, Problems()
    fields = _as_read(draft.fields, spec_shape("Project"))
    faults = schema_faults("project", fields)
    if faults:
        return Trial({}, {fault.path: fault.cause for fault in faults})
    files = {path: file.content for path, file in draft.files.items()}
    bundle = Bundle(Spec(fields, _NO_TEXT), {}, {}, _NO_TEXT, files, is_whole=True)
    placements = place(bundle, subject.environment, subject.platform, problems)
    if placements:
        resolved = _checked(placements[0], draft, problems)
        with problems:
            problems.raise_any()
            items = _workloads(resolved, problems) if only_workloads else _guessed(resolved, draft)
            return Trial({item.id: plain(unmarked(item.body)) for item in items}, {})
    return Trial({}, {_field(draft, fault.at): fault.cause for fault in problems.found})


def _checked(placement: Placement, draft: Draft, problems: Problems) -> Resolved:
    """Check the Project, and give it as one that is alone in its estate."""
    placement = placement._replace(layers=_Fields(*placement.layers))
    # A route may lead to a manifest's Service, but reading the manifests would only cost time.
    project = placement.project._replace(manifests=[str(name) for name in draft.left])
    check_placement(placement._replace(project=project), problems)
    if not draft.subject.is_rendered:
        # Its backups are new, so there is nothing to hold them against. This leaves them out.
        placement = placement._replace(environment=placement.environment._replace(ephemeral=True))
    alone = Relations(
        after={},
        host=None,
        residents=Residents(),
        copies={},
        readers={},
        namespaces={},
        is_whole=True,
    )
    return Resolved(placement, alone)


def _workloads(resolved: Resolved, problems: Problems) -> list[Item]:
    items, _ = generate(resolved, problems)
    workloads = [item for item in items if item.key and pod_spec(item.body)]
    finished = [finish(item, resolved.placement, problems) for item in workloads]
    problems.raise_any()
    return finished


def _guessed(resolved: Resolved, draft: Draft) -> list[Item]:
    ruled = assemble(resolved, draft.subject.data_kinds)
    return [item for item, _ in ruled if item.id in draft.wanted]


def _as_read(value: Any, shape: Shape | None) -> Any:
    """Give a value as it comes back from its file, where some numbers and booleans are text."""
    if not shape or not (shape.text or shape.keys or shape.rest):
        return value
    if isinstance(value, dict):
        return {key: _as_read(item, shape.keys.get(key, shape.rest)) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_read(item, shape.rest) for item in value]
    return json.dumps(value) if shape.text and isinstance(value, int | float) else value


def _field(draft: Draft, at: Position | None) -> YamlPath:
    if at and at.file.startswith("["):
        return tuple(json.loads(at.file))
    secrets = draft.fields.get("secrets", {})
    named = (("secrets", key) for key in secrets if at and secrets[key].get("sops") == at.file)
    return next(named, ())
