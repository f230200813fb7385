"""What each Project's draft must know of the others: names, namespaces, who keeps which object."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

from render.estate.platform import Platform
from render.graph import reachable
from render.importer.carried import is_rendered
from render.importer.draft import Subject
from render.importer.originals import Original
from render.importer.parts import is_app
from render.importer.sites import Place, as_name, commonest
from render.kube import kinds, marks
from render.kube.objects import Body, GroupKind, ObjectId, labels

Projects = Mapping[tuple[str, ObjectId], tuple[str, str]]
"""Each Project's environment and name, by its cluster and its Kustomization."""


def project_names(originals: Collection[Original]) -> dict[Original, str]:
    """Name each after its Kustomization; with its namespace, where another has one so named."""
    counts = Counter(as_name(name.name) for name in {each.id for each in originals})
    names = {}
    for each in originals:
        namespace, name = each.id.namespace, each.id.name
        own = name if counts[as_name(name)] == 1 else f"{namespace}/{name}"
        names[each] = as_name(str(labels(each.manifest.body).get(marks.PROJECT, "")) or own)
    return names


class Sharing:
    """Which hand-written files several Kustomizations read."""

    def __init__(self, everything: Sequence[Original], families: Sequence[Sequence[Original]]):
        self._everything = everything
        readers = Counter(path for each in everything for path in each.resources)
        self.reused = {path for path, count in readers.items() if count > 1}
        apps = Counter(
            path for family in families for path in {p for each in family for p in each.resources}
        )
        self.between_apps = {path for path, count in apps.items() if count > 1}

    def files_left_in_use(self, imported: Collection[Original]) -> set[str]:
        """Find the files that hand-written Kustomizations go on reading."""
        leaving = {(each.applied_by, name) for each in imported for name in each.objects}
        parts = [each for each in imported if each.split_from]
        of_one_part = Counter(path for part in parts for path in part.files)
        paths = set()
        for each in self._everything:
            if each not in imported:
                paths |= {path for path in each.files if of_one_part[path] != 1}
                staying = (f for name, f in each.objects.items() if (each, name) not in leaving)
                paths |= {found.at.file for found in staying if found.at}
        return paths


def subjects(
    chosen: Mapping[Original, Place],
    projects: Projects,
    platform: Platform,
    sharing: Sharing,
    in_use: Collection[str],
    data_kinds: Collection[GroupKind],
) -> Iterator[Subject]:
    """Give a subject for each chosen one. `projects` has them, and those of the estate."""
    objects = _own_objects(chosen, projects)
    homes = {each: _home(each.id, objects[each]) for each in chosen}
    _give_each_object_one_owner(objects, homes)
    by_id = {(each.cluster, each.id): each for each in chosen}
    misleading = {place.project for each, place in chosen.items() if place.project != homes[each]}

    def dependencies(original: Original) -> Iterator[Original]:
        found = (by_id.get((original.cluster, on.id)) for on in original.spec.depends_on)
        return filter(None, found)

    def dependency(name: ObjectId, place: Place) -> str:
        environment, project = projects.get((place.cluster, name), ("", ""))
        return project if environment == place.environment else f"{name.namespace}/{name.name}"

    for each, place in chosen.items():
        awaited = reachable(dependencies(each), dependencies)
        yield Subject(
            original=each,
            name=place.project,
            cluster=place.cluster,
            namespace=homes[each],
            objects=objects[each],
            is_rendered=is_rendered(each.manifest.body),
            may_host=all(homes[other] != homes[each] for other in awaited),
            depends_on=[dependency(on.id, place) for on in each.spec.depends_on],
            misleading_names=misleading,
            reused_files=sharing.reused,
            files_of_other_apps=sharing.between_apps,
            files_in_use=in_use,
            platform=platform,
            environment=platform.environments[place.environment],
            data_kinds=data_kinds,
        )


def _own_objects(
    chosen: Mapping[Original, Place], projects: Projects
) -> dict[Original, dict[ObjectId, Body]]:
    """Leave out the Kustomizations that are Projects, and the objects that go to a part."""
    in_parts = {(part.split_from, name) for part in chosen for name in part.objects}
    return {
        each: {
            name: found.body
            for name, found in each.objects.items()
            if (place.cluster, name) not in projects and (each, name) not in in_parts
        }
        for each, place in chosen.items()
    }


def _give_each_object_one_owner(
    objects: dict[Original, dict[ObjectId, Body]], homes: Mapping[Original, str]
) -> None:
    """Give an object that several apply to the first; a Namespace, to one that lives in it."""
    owners: dict[tuple[str, ObjectId], Original] = {}
    for each, own in objects.items():
        namespace = ObjectId(*kinds.NAMESPACE, "", homes[each])
        if namespace in own:
            owners.setdefault((each.cluster, namespace), each)
    for each, own in objects.items():
        for name in list(own):
            if owners.setdefault((each.cluster, name), each) is not each:
                del own[name]


def _home(kustomization: ObjectId, objects: Mapping[ObjectId, Body]) -> str:
    """Give the namespace of most workloads, releases and claims; else of most objects."""
    namespaced = [name for name in objects if name.namespace]
    return (
        commonest(name.namespace for name in namespaced if is_app(name, objects[name]))
        or commonest(name.name for name in objects if name.group_kind == kinds.NAMESPACE)
        or commonest(name.namespace for name in namespaced)
        or kustomization.namespace
    )
