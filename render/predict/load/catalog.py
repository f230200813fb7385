"""The objects that builds depend on, wherever in the cluster they are applied."""

from collections.abc import Iterable, Iterator, Set

from render.flux.applier import Removal
from render.kube.data import data_kind
from render.kube.fillers import VALUE_KINDS, all_filled, spellings
from render.kube.kinds import (
    ARTIFACT_GENERATOR,
    CONFIG_MAP,
    CRD,
    HELM_RELEASE,
    INPUT_PROVIDER,
    SECRET,
    is_known,
)
from render.kube.objects import GroupKind, ObjectId, dig, is_same
from render.kube.references import products
from render.predict.build.builder import Absent, Answer
from render.predict.build.helm.capabilities import api_versions_of
from render.predict.build.outcome import Built, Manifest, known_objects, unseen_objects
from render.predict.load.tree import Applier, Appliers, Key


class Catalog:
    """A walk may ask for an object before it reaches it, so answers are noted and checked."""

    def __init__(self, base: "Catalog | None") -> None:
        self._base = base
        self._known: dict[Key, Manifest] = dict(base._known) if base else {}
        self._owners: dict[Key, Key | None] = {}
        self._served: set[str] = set(base._served) if base else set()
        self._served_told: int | None = None
        self._asked: set[Key] = set(base._asked) if base else set()
        """With what the base asked for: an applier that leaves Git may go on reading it."""
        self._removed: set[Key] = set()
        self._answers: list[tuple[Key, Answer]] = []
        self._listings: dict[tuple[GroupKind, str], list[ObjectId]] = {}

    def add(self, objects: Iterable[Manifest], owner: Key | None = None, remote: str = "") -> None:
        in_chart = owner is not None and owner.id.group_kind == HELM_RELEASE
        for found in objects:
            if found.id.group_kind == CRD or not in_chart:
                self._served.update(api_versions_of(found.body))
            if found.id.group_kind == ARTIFACT_GENERATOR:
                self._known |= {Key(made, remote): found for made in products(found.body)}
            else:
                key = Key(found.id, remote)
                self._known[key], self._owners[key] = found, owner

    def find(self, wanted: Key) -> Answer:
        answer = self._answer(wanted)
        self._asked.add(wanted)
        self._answers.append((wanted, answer))
        return answer

    def names(self, kind: GroupKind, remote: str) -> list[ObjectId]:
        if (kind, remote) not in self._listings:
            self._listings[kind, remote] = self._listing(kind, remote)
        return self._listings[kind, remote]

    def api_versions(self) -> Set[str]:
        """List what is served. A kind in use counts too: an unopened chart may bring its CRD."""
        if self._served_told is None:
            self._served_told = len(self._served)
        return self._served

    def earlier_states(self, key: Key) -> list[Answer]:
        """List what an applier may find in place of the head's object while Flux is under way."""
        if self._base is None or (now := self._answer(key)) is None:
            return []
        states: list[Answer] = []
        before = self._base._known.get(key)
        if before and not (isinstance(now, Manifest) and is_same(before.body, now.body)):
            states.append(before)
        # The old owner may prune it before the new one applies it.
        if key in self._owners and self._owners[key] != self._base._owners.get(key):
            states.append(Absent.OBJECT)
        return states

    def start_round(self) -> None:
        """Forget what was asked, and keep what is known."""
        self._answers, self._listings, self._served_told = [], {}, None

    def answers_hold(self) -> bool:
        """Tell whether all that was said in this round is still true."""
        return (
            self._served_told in (None, len(self._served))
            and all(self._answer(wanted) == answer for wanted, answer in self._answers)
            and all(self._listing(*asked) == names for asked, names in self._listings.items())
        )

    def note_removals(self, base: Appliers, head: Appliers) -> None:
        """Note which of the base's objects that were asked for Flux surely deletes."""
        deleted = {
            wanted
            for wanted in self._asked
            if wanted.id.group_kind in (CONFIG_MAP, SECRET, INPUT_PROVIDER)
            and (self._is_deleted(wanted, base, head) or self._fails_for_want_of(wanted, head))
        }
        self._removed = _not_provided(deleted, head) if deleted else set()

    def _is_deleted(self, key: Key, base: Appliers, head: Appliers) -> bool:
        owner = self._owner_in_base(key)
        if owner is None or owner not in base:
            return False
        if owner in head and key.id in known_objects(head[owner].build):
            return False
        live = known_objects(base[owner].build).get(key.id)
        return live is not None and _is_deleted_by(base[owner], live, base, head)

    def _owner_in_base(self, key: Key) -> Key | None:
        return self._base._owners.get(key) if self._base else None

    def _fails_for_want_of(self, key: Key, head: Appliers) -> bool:
        """Tell whether its owner has pruned it, and now fails to build because it reads it."""
        owner = self._owner_in_base(key)
        now = head.get(owner) if owner else None
        return key in self._removed and now is not None and key in now.reads

    def _listing(self, kind: GroupKind, remote: str) -> list[ObjectId]:
        return [key.id for key in self._known if (key.id.group_kind, key.remote) == (kind, remote)]

    def _answer(self, wanted: Key) -> Answer:
        return Absent.OBJECT if wanted in self._removed else self._known.get(wanted)


def _is_deleted_by(owner: Applier, live: Manifest, base: Appliers, head: Appliers) -> bool:
    """Tell whether its owner surely deletes an object that the head no longer has."""
    if now := head.get(owner.key):
        is_seen = isinstance(now.build, Built) and not unseen_objects(now.build)
        return is_seen and not now.spec.suspend and now.spec.deletes(live.body, Removal.DROPPED)
    return (
        owner.parent is not None
        and owner.spec.deletes(live.body, Removal.APPLIER_DELETED)
        and _is_deleted_by(base[owner.parent], owner.manifest, base, head)
    )


def _not_provided(keys: Set[Key], head: Appliers) -> set[Key]:
    """Keep those that the head does not apply, and that no controller may make."""
    objects = [found for one in head.values() for found in known_objects(one.build).values()]
    present = {found.id for found in objects}
    made = all_filled(found.body for found in objects).union(*map(_may_make, objects))
    return {key for key in keys if key.id not in present and made.isdisjoint(spellings(key.id))}


def _may_make(found: Manifest) -> Iterator[ObjectId]:
    kind, spec = found.id.group_kind, found.body.get("spec")
    if is_known(kind) or kind == HELM_RELEASE or data_kind(found.body):
        return
    for name in (found.id.name, dig(spec, "target", "name"), dig(spec, "secretName")):
        if isinstance(name, str):
            yield from (ObjectId(*made, found.id.namespace, name) for made in VALUE_KINDS)
