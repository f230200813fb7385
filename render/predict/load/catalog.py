"""The objects that builds depend on, wherever in the cluster they are applied."""

from collections.abc import Iterable, Mapping

from render.kube.kinds import CONFIG_MAP, KUSTOMIZATION, SECRET, SOURCE_GROUP
from render.kube.marks import PRUNE_DISABLED, RECONCILE_DISABLED, SSA_IGNORE
from render.kube.objects import ObjectId, dig, list_at
from render.predict.load.variables import Removed
from render.predict.tree import Manifest, Unit

_GENERATOR = ("source.extensions.fluxcd.io", "ArtifactGenerator")


class Catalog:
    """A walk may ask for an object before it reaches it, so answers are noted and checked."""

    def __init__(self, known: Mapping[ObjectId, Manifest]) -> None:
        self.known = dict(known)
        self.removed: set[ObjectId] = set()
        self._answers: list[tuple[ObjectId, Manifest | Removed | None]] = []

    def add(self, objects: Iterable[Manifest]) -> None:
        for found in objects:
            group, kind, namespace, _ = found.id
            if group == SOURCE_GROUP or (group, kind) in (CONFIG_MAP, SECRET):
                self.known[found.id] = found
            elif (group, kind) == _GENERATOR:
                for output in list_at(found.body, "spec", "artifacts"):
                    name = str(dig(output, "name"))
                    self.known[ObjectId(SOURCE_GROUP, "ExternalArtifact", namespace, name)] = found

    def find(self, wanted: ObjectId) -> Manifest | None:
        found = self.find_variables(wanted)
        return None if isinstance(found, Removed) else found

    def find_variables(self, wanted: ObjectId) -> Manifest | Removed | None:
        answer = self._answer(wanted)
        self._answers.append((wanted, answer))
        return answer

    def asked(self) -> set[ObjectId]:
        return {wanted for wanted, _ in self._answers}

    def answers_held(self) -> bool:
        """Whether all that was said since the last call is still true."""
        answers, self._answers = self._answers, []
        return all(self._answer(wanted) == answer for wanted, answer in answers)

    def note_removals(self, base: Mapping[ObjectId, Unit], head: Mapping[ObjectId, Unit]) -> None:
        """Of the base's objects that were asked for, those that Flux will surely have pruned."""
        asked = [wanted for wanted in self.asked() if wanted.group_kind in (CONFIG_MAP, SECRET)]
        self.removed = {
            wanted
            for wanted in asked
            if _is_pruned(wanted, base, head) and not _is_provided(wanted, head)
        }

    def _answer(self, wanted: ObjectId) -> Manifest | Removed | None:
        return Removed.BY_THE_CHANGE if wanted in self.removed else self.known.get(wanted)


def _is_pruned(
    wanted: ObjectId, base: Mapping[ObjectId, Unit], head: Mapping[ObjectId, Unit]
) -> bool:
    for owner, unit in base.items():
        if found := unit.build.objects.get(wanted):
            spec = head.get(owner, unit).kustomization.body
            spared = any(
                mark.on(found.body) for mark in (PRUNE_DISABLED, RECONCILE_DISABLED, SSA_IGNORE)
            )
            keeps = dig(spec, "spec", "prune") is not True or dig(spec, "spec", "suspend") is True
            return not spared and not keeps and _is_seen_through(owner, base, head)
    return False


def _is_seen_through(
    owner: ObjectId, base: Mapping[ObjectId, Unit], head: Mapping[ObjectId, Unit]
) -> bool:
    """Whether the head's build of a Kustomization, or of the parent that drops it, is complete."""
    place: ObjectId | None = owner
    while place is not None and place not in head:
        place = base[place].parent
    if place is None:
        return False
    build = head[place].build
    return not (build.failure or build.opaque or any(gap.hides_objects for gap in build.gaps))


def _is_provided(wanted: ObjectId, head: Mapping[ObjectId, Unit]) -> bool:
    """By itself, or by a custom resource that makes it, such as an ExternalSecret."""
    for unit in head.values():
        for found in unit.build.objects.values():
            if found.id == wanted:
                return True
            if "." in found.id.group and found.id.group_kind != KUSTOMIZATION:
                spec = dig(found.body, "spec")
                names = (found.id.name, dig(spec, "target", "name"), dig(spec, "secretName"))
                if wanted.name in names and found.id.namespace in (wanted.namespace, ""):
                    return True
    return False
