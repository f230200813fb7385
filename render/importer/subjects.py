"""What each Project's draft must know of the others: names, namespaces, who keeps which object."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from render.estate.platform import Platform
from render.graph import reachable
from render.importer.draft import Subject
from render.importer.originals import Original
from render.importer.platform import Site, as_name, commonest
from render.kube import kinds, marks
from render.kube.objects import GroupKind, ObjectId, labels, pod_spec

Projects = Mapping[tuple[str, ObjectId], tuple[str, str]]
"""Each Project's environment and name, by its cluster and its Kustomization."""


def project_names(originals: Collection[Original]) -> dict[Original, str]:
    """The Kustomization's name; with its namespace, where another namespace has one so named."""
    namesakes = Counter(as_name(name.name) for name in {each.id for each in originals})
    return {
        each: as_name(
            str(labels(each.manifest.body).get(marks.PROJECT, ""))
            or (each.id.name if namesakes[as_name(each.id.name)] == 1 else str(each))
        )
        for each in originals
    }


def subjects(
    chosen: Mapping[Original, tuple[Site, str]],
    projects: Projects,
    platform: Platform,
    data_kinds: Collection[GroupKind],
) -> Iterator[Subject]:
    """`projects` has the chosen ones, and those that the estate has already."""
    homes = {each: _home(each) for each in chosen}
    by_id = {(each.cluster, each.id): each for each in chosen}
    # An object that several apply goes to one: a Namespace, to one that lives in it.
    owners: dict[tuple[str, ObjectId], Original] = {}
    for each in chosen:
        if (namespace := ObjectId(*kinds.NAMESPACE, "", homes[each])) in each.objects:
            owners.setdefault((each.cluster, namespace), each)
    misleading = {name for each, (_, name) in chosen.items() if name != homes[each]}

    def dependencies(original: Original) -> Iterator[Original]:
        return filter(
            None, (by_id.get((original.cluster, on.id)) for on in original.spec.depends_on)
        )

    def dependency(name: ObjectId, site: Site) -> str:
        environment, project = projects.get((site.cluster, name), ("", ""))
        return project if environment == site.environment else f"{name.namespace}/{name.name}"

    for each, (site, name) in chosen.items():
        yield Subject(
            original=each,
            name=name,
            namespace=homes[each],
            objects={
                id: found.body
                for id, found in each.objects.items()
                if (site.cluster, id) not in projects
                and owners.setdefault((each.cluster, id), each) is each
            },
            may_host=homes[each] not in map(homes.get, reachable(dependencies(each), dependencies)),
            depends_on=[dependency(on.id, site) for on in each.spec.depends_on],
            misleading_names=misleading,
            platform=platform,
            environment=platform.environments[site.environment],
            data_kinds=data_kinds,
        )


def _home(original: Original) -> str:
    """The namespace of most of its workloads, releases and claims; else of most of its objects."""
    placed = {name: found.body for name, found in original.objects.items() if name.namespace}
    telling = (kinds.CLAIM, kinds.HELM_RELEASE)
    return (
        commonest(
            n.namespace for n, body in placed.items() if n.group_kind in telling or pod_spec(body)
        )
        or commonest(name.name for name in original.objects if name.group_kind == kinds.NAMESPACE)
        or commonest(name.namespace for name in placed)
        or original.id.namespace
    )
