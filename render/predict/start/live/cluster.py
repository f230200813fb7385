"""One cluster as it is. Each kind is listed once, when it is first needed."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property

from render.flux.controllers import CONTROLLERS
from render.flux.status import inventory
from render.kube import kinds
from render.kube.backups import is_our_cron_job
from render.kube.data import DATA_KINDS
from render.kube.objects import Body, GroupKind, ObjectId, object_id
from render.predict.load.tree import Appliers
from render.predict.options import Options
from render.predict.start.live.kubectl import Kubectl

GIT_REPOSITORY = (kinds.SOURCE_GROUP, "GitRepository")
_ALWAYS = (
    *(*CONTROLLERS, GIT_REPOSITORY),
    *(kinds.CLAIM, kinds.VOLUME, kinds.NAMESPACE, kinds.STORAGE_CLASS),
)
"""With the custom data kinds: what decides a loss even where Git does not name it."""
ON_DEMAND = (kinds.STATEFUL_SET, kinds.CRD)
"""Large, so read only where an applier that bears on the change has one."""
_CALLS_AT_ONCE = 4


@contextmanager
def reading(options: Options) -> Iterator[list[tuple[str | None, "LiveCluster"]]]:
    """Give each `--live` its cluster's name, if any, and the cluster. With none, nothing runs."""
    pool = ThreadPoolExecutor(_CALLS_AT_ONCE)
    try:
        yield [
            (name, LiveCluster(context, options.data_kinds, pool))
            for name, context in dict.fromkeys(options.live)
        ]
    finally:
        pool.shutdown(cancel_futures=True)


def audited_kinds(tree: Appliers) -> set[GroupKind]:
    """List what an audit reads besides: who made a claim, the definitions' marks, the backups."""
    manifests = [found for applier in tree.values() for found in applier.objects.values()]
    found = {kinds.STATEFUL_SET} | {one.id.group_kind for one in manifests} & {kinds.CRD}
    has_backups = any(is_our_cron_job(one.body) for one in manifests)
    return found | {kinds.CRON_JOB} if has_backups else found


class LiveCluster:
    def __init__(self, context: str, data_kinds: Collection[GroupKind], pool: Executor) -> None:
        """Start reading, while the caller builds the trees."""
        self.context, self._pool = context, pool
        self._kubectl = Kubectl(context)
        self._lists: dict[GroupKind, Future[dict[ObjectId, Body] | None]] = {}
        self._glances: dict[GroupKind, Mapping[ObjectId, Body] | None] = {}
        self._wanted = dict.fromkeys([*_ALWAYS, *(DATA_KINDS.keys() - ON_DEMAND), *data_kinds])
        self._started = pool.submit(self._start)

    def _start(self) -> None:
        self._resources = self._kubectl.resources()
        self._request(self._wanted)

    def _request(self, wanted: Iterable[GroupKind]) -> None:
        for kind in wanted:
            if kind != kinds.SECRET and kind in self._resources and kind not in self._lists:
                self._lists[kind] = self._pool.submit(self._list, kind)

    def _list(self, kind: GroupKind) -> dict[ObjectId, Body] | None:
        bodies = self._kubectl.list(self._resources[kind])
        return None if bodies is None else {object_id(body): body for body in bodies}

    def read(self, wanted: Iterable[GroupKind] = ()) -> None:
        """Add some kinds. A Secret is never asked for, whoever wants it. Raises InputError."""
        self._started.result()
        self._request(wanted)

    def of_kind(self, kind: GroupKind) -> Mapping[ObjectId, Body] | None:
        """Give its objects; None if it was not read, or may not be."""
        self._started.result()
        return self._lists[kind].result() if kind in self._lists else None

    def glance_at(self, kind: GroupKind) -> Mapping[ObjectId, Body] | None:
        """List a kind for one question, and leave it out of all other answers."""
        self._started.result()
        if kind not in self._glances:
            self._glances[kind] = self._list(kind) if kind in self._resources else {}
        return self._glances[kind]

    def is_worth_reading(self, kind: GroupKind) -> bool:
        """Tell whether an object of that kind may be data, or may take data along."""
        return kind in self._wanted or kind in ON_DEMAND or not kinds.is_known(kind)

    def find(self, name: ObjectId) -> Body | None:
        return (self.of_kind(name.group_kind) or {}).get(name)

    def lacks(self, name: ObjectId) -> bool:
        """Tell whether the object is known not to exist."""
        found = self.of_kind(name.group_kind)
        if found is None:
            return name.group_kind in CONTROLLERS and name.group_kind not in self._resources
        return name not in found

    @property
    def lists(self) -> dict[GroupKind, Mapping[ObjectId, Body]]:
        """All that was read."""
        self.read()
        answers = {kind: self.of_kind(kind) for kind in self._lists}
        return {kind: found for kind, found in answers.items() if found is not None}

    @property
    def forbidden(self) -> list[str]:
        """The resources that RBAC does not let us list."""
        self.read()
        return sorted(str(self._resources[k]) for k in self._lists if self.of_kind(k) is None)

    @cached_property
    def cluster_scoped(self) -> set[GroupKind]:
        self.read()
        return {kind for kind, resource in self._resources.items() if not resource.is_namespaced}

    @cached_property
    def inventories(self) -> dict[ObjectId, dict[ObjectId, str]]:
        """By applier that has an inventory: its objects, with their apiVersions."""
        found = {}
        for kind in CONTROLLERS:
            for name, body in (self.of_kind(kind) or {}).items():
                listed = inventory(body)
                if listed is not None:
                    found[name] = listed
        return found

    @cached_property
    def parents(self) -> dict[ObjectId, list[ObjectId]]:
        """By object, the appliers whose inventory lists it."""
        found: dict[ObjectId, list[ObjectId]] = {}
        for applier, objects in self.inventories.items():
            for name in objects:
                found.setdefault(name, []).append(applier)
        return found
