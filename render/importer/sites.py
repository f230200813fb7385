"""The environment and the cluster that each Kustomization's Project goes to."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from render.estate.environments import Environment
from render.estate.platform import Platform
from render.importer.carried import is_rendered
from render.importer.draft import Subject
from render.importer.originals import Obstacle, Original
from render.kube import marks
from render.kube.objects import labels
from render.layout import RENDERED_CLUSTERS

_Value = TypeVar("_Value")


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
    counts = Counter(values)
    return max(counts, key=counts.__getitem__, default=None)


def sites(originals: Sequence[Original], platform: Platform | None) -> dict[Original, Site]:
    """Find the site of each of a repository's Kustomizations. `platform` is None if it has none."""
    environments = list(platform.environments.values()) if platform else []
    clusters = _cluster_names(originals, environments)
    found = {}
    for each in originals:
        cluster = clusters[each.cluster]
        own = str(labels(each.manifest.body).get(marks.ENVIRONMENT, ""))
        found[each] = Site(own or _plainest_environment(cluster, environments), cluster)
    return found


def _cluster_names(
    originals: Sequence[Original], environments: Sequence[Environment]
) -> dict[str, str]:
    """Give each of the repository's clusters the name that it has, or gets, in the Platform."""
    names = {each.cluster: as_name(each.cluster) for each in originals}
    applied = [each for each in originals if each.parent]
    known = {cluster for environment in environments for cluster in environment.clusters}
    by_hand = {
        each.cluster
        for each in applied
        if not rendered_for(each.spec.path) and not is_rendered(each.manifest.body)
    }
    if len(known) == len(by_hand) == 1:
        names[by_hand.pop()] = known.pop()
    for each in applied:
        names[each.cluster] = rendered_for(each.spec.path) or names[each.cluster]
    return names


def _plainest_environment(cluster: str, environments: Sequence[Environment]) -> str:
    """Choose the one that changes a Project least. A new one is named as the cluster."""

    def oddness(each: Environment) -> tuple[object, ...]:
        is_for_some = each.projects is not None and each.name != cluster
        return bool(each.promote_from), each.ephemeral, len(each.suffix), is_for_some

    there = [each for each in environments if cluster in each.clusters]
    return min(there, key=oddness).name if there else cluster


def rendered_for(path: str) -> str | None:
    """Name the cluster whose rendered Kustomizations lie at the path."""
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
