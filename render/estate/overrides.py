"""What is merged over a Project in one environment."""

import posixpath
from copy import deepcopy
from typing import Any

from render.estate.bundle import Bundle, locate, named_files
from render.estate.documents.source import Override, Source
from render.estate.environments import Environment
from render.kube.merging import merge
from render.kube.objects import Body

_CLAIM_HEADER = ("apiVersion", "kind", "name", "project")
_SOURCE_OF_MOUNT = ("nfs", "hostPath")


def overrides_of(bundle: Bundle, environment: Environment) -> list[Override]:
    """List the overrides in order: the Project's, the Environment file's, and a pin's."""
    overrides = []
    name = bundle.former_environment or environment.name
    if own := bundle.project.data.get("environments", {}).get(name):
        overrides.append(Override(own, bundle.project.source, ("environments", name)))
    if of_file := environment.overrides.get(bundle.name):
        overrides.append(_with_paths_from(bundle.project.source, of_file.override))
    return [*overrides, *bundle.set_by_hand]


def overridden(bundle: Bundle, environment: Environment) -> Body:
    """Join the Project's fields, its Claim documents and its overrides. Nothing is checked."""
    data = {key: value for key, value in bundle.project.data.items() if key != "environments"}
    if bundle.claims:
        documents = {name: _claim_fields(claim.data) for name, claim in bundle.claims.items()}
        data["claims"] = data.get("claims", {}) | documents
    for override in overrides_of(bundle, environment):
        data = merge(data, override.fields, by_name=False)
    return data


def with_override_files(bundle: Bundle, environment: Environment) -> Bundle:
    """Add the files and the tier that an Environment file's override names."""
    of_file = environment.overrides.get(bundle.name)
    if not of_file:
        return bundle
    return bundle._replace(
        tiers={**of_file.tiers, **bundle.tiers},
        files={**of_file.files, **bundle.files},
        is_whole=bundle.is_whole and of_file.is_whole,
    )


def part_set_by(override: Any, final: Any) -> Any:
    """Cut a Project's final fields down to those that an override has set.

    A mount's `readOnly` comes with the storage that it is about.
    """
    if not (isinstance(override, dict) and isinstance(final, dict)):
        return final
    part = {key: part_set_by(override[key], final[key]) for key in override if key in final}
    if "readOnly" in override:
        part |= {key: final[key] for key in _SOURCE_OF_MOUNT if key in final}
    return part


def _with_paths_from(project: Source, override: Override) -> Override:
    """Respell the paths in an override, so that they start at the Project's file like the rest."""
    named = [(field, path) for field, path in named_files(override.fields) if isinstance(path, str)]
    if not named:
        return override
    fields = deepcopy(override.fields)
    for field, written in named:
        path = locate(override.source, written) or ""
        respelled = posixpath.relpath(f"/{path}", posixpath.dirname(f"/{project.path}"))
        holder: Any = fields
        for step in field[:-1]:
            holder = holder[step]
        holder[field[-1]] = holder[field[-1]].removesuffix(written) + respelled  # after any `key=`
    return override._replace(fields=fields)


def _claim_fields(document: Body) -> Body:
    return {
        key: value
        for key, value in document.items()
        if key not in _CLAIM_HEADER and not key.startswith("x-")
    }
