"""Objects from a Project's manifests and from its tier's templates."""

import posixpath
import re
from collections.abc import Iterator

from render.diagnostics import Problems
from render.estate.files import join_inside
from render.estate.placement import Placement
from render.estate.resolve import Resolved
from render.kube.objects import Body
from render.manifests.item import Item, Names
from render.manifests.templates.items import load_files


def manifests(resolved: Resolved, names: Names) -> list[Item]:
    placement = resolved.placement
    paths = map(placement.path_of, placement.project.manifests)
    return load_files(placement, {path: f"manifest-{_stem(path)}.yaml" for path in paths}, names)


def tier_objects(resolved: Resolved, names: Names) -> Iterator[Item]:
    """Make the tier's objects. A guest leaves out what its host has: a namespace has one quota."""
    placement, host = resolved.placement, resolved.relations.host
    given: dict[object, Item] = {}
    if host and host.bundle.is_whole:
        with Problems():  # the host reports its own errors
            given = {item.id: item for item in _tier(host, _declared_names(host))}
    for item in _tier(placement, names):
        of_host = given.get(item.id)
        chose_otherwise = of_host and placement.tier_name and _content(of_host) != _content(item)
        if not of_host or chose_otherwise:
            yield item


def _declared_names(placement: Placement) -> Names:
    project = placement.project
    return Names({key: key for key in project.secrets}, {key: key for key in project.configs})


def _content(item: Item) -> Body:
    return {key: value for key, value in item.body.items() if key != "metadata"}


def _tier(placement: Placement, names: Names) -> list[Item]:
    paths = (join_inside("", written) or "" for written in placement.tier.get("templates", ()))
    return load_files(placement, dict.fromkeys(paths, "tier.yaml"), names)


def _stem(path: str) -> str:
    """Name a file with only characters that Flux's ignore patterns and file systems take."""
    name = re.sub(r"(\.ya?ml|\.json)?(\.j2)?$", "", posixpath.basename(path).lower(), count=1)
    return "-".join(re.findall("[a-z0-9]+", name))[:60] or "file"
