"""Find the Kustomizations that are overlays of one base, and give each an environment."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations

from render.importer.carried import is_rendered
from render.importer.originals import Original
from render.importer.parts import is_app
from render.importer.sites import Site, as_name
from render.kube import kinds

_NO_APP_NAME = {"base", "bases", "common", "shared", "app", "apps"}


def find_families(originals: Sequence[Original]) -> list[list[Original]]:
    """Group the overlays of each base. Kustomizations of one name are always in one group."""
    family = {each: [each] for each in originals}

    def unite(one: Original, other: Original) -> None:
        if family[one] is not family[other]:
            united = family[one] + family[other]
            family.update(dict.fromkeys(united, united))

    first_named: dict[object, Original] = {}
    readers: dict[str, list[Original]] = {}
    for each in originals:
        unite(first_named.setdefault(each.id, each), each)
        for path in each.resources:
            readers.setdefault(path, []).append(each)
    for sharing in {tuple(found) for found in readers.values()}:
        for one, other in combinations(sharing, 2):
            if family[one] is not family[other] and _are_overlays(one, other):
                unite(one, other)
    groups: dict[int, list[Original]] = {}
    for each in originals:
        groups.setdefault(id(family[each]), []).append(each)
    return list(groups.values())


def _are_overlays(one: Original, other: Original) -> bool:
    """Tell one app in two places from two apps that merely share a file."""
    if one.applied_by is other.applied_by or is_rendered(one.manifest.body):
        return False
    own, others = _places_by_name(one), _places_by_name(other)
    if 2 * len(own.keys() & others.keys()) < len(own.keys() | others.keys()):
        return False
    apps = [
        (n.kind, n.name) for e in (one, other) for n, f in e.objects.items() if is_app(n, f.body)
    ]
    if apps and all(own.get(app) == others.get(app) for app in apps):
        return True
    stem = set(_shared_words([one, other])) - _NO_APP_NAME
    return any(stem & set(_words(path)) for path in one.resources & other.resources)


def _places_by_name(original: Original) -> Mapping[tuple[str, str], object]:
    return {
        (name.kind, name.name): found.at
        for name, found in original.objects.items()
        if name.group_kind != kinds.NAMESPACE
    }


def _words(text: str) -> list[str]:
    return as_name(text).split("-")


def _shared_words(members: Sequence[Original]) -> list[str]:
    first, *others = (_words(each.id.name) for each in members)
    return [word for word in first if all(word in words for words in others)]


def family_name(members: Sequence[Original]) -> str:
    """Name a family after what its Kustomizations' names share, or else after its base."""
    shared = _shared_words(members)
    if shared:
        return "-".join(shared)
    path = min(members[0].resources & members[1].resources, default="")
    folders = [name for name in posixpath.dirname(path).split("/") if name not in _NO_APP_NAME]
    return as_name(folders[-1] if folders and folders[-1] else members[0].id.name)


def overlay_sites(
    families: Iterable[Sequence[Original]],
    usual: Mapping[Original, Site],
    environments: Mapping[str, Collection[str]],
) -> dict[Original, Site]:
    """Give an environment of its own to each overlay that shares its cluster with another.

    It is named after what sets the overlay's name apart. `environments` has the clusters of
    those that the estate has already.
    """
    labels: dict[Original, str] = {}
    for members in families:
        shared = _shared_words(members)
        crowded = Counter(each.cluster for each in members)
        for each in members:
            label = "-".join(word for word in _words(each.id.name) if word not in shared)
            if crowded[each.cluster] > 1 and (label or not shared):
                labels[each] = label
    clusters: dict[str, set[str]] = {name: set(found) for name, found in environments.items()}
    for site in usual.values():
        clusters.setdefault(site.environment, set()).add(site.cluster)
    for each, label in labels.items():
        clusters.setdefault(label, set()).add(usual[each].cluster)
    sites = {}
    for each, label in labels.items():
        cluster = usual[each].cluster
        is_free = clusters[label] == {cluster} or label == usual[each].environment
        sites[each] = Site(label if is_free else as_name(f"{cluster}-{label}"), cluster)
    return sites
