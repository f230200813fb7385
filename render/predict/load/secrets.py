"""Gather what no report may print."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from render.kube.entries import entries_of
from render.kube.kinds import SECRET
from render.kube.objects import ObjectId
from render.predict.build.outcome import known_objects
from render.predict.load.tree import Applier, Transition
from render.predict.verdict import Verdict


def with_secrets(verdict: Verdict, transitions: Sequence[Transition]) -> Verdict:
    return replace(
        verdict,
        secrets=frozenset(value for one in transitions for value in _secret_values(one)),
        substituted=frozenset().union(*(one.secrecy.substituted for one in transitions)),
        substituted_in_names=frozenset().union(*(one.secrecy.in_names for one in transitions)),
        landings=frozenset().union(*(one.secrecy.landings for one in transitions)),
        known_ids=(
            *_ids(applier for one in transitions for applier in one.base.values()),
            *_ids(applier for one in transitions for applier in one.head.values()),
        ),
    )


def _ids(appliers: Iterable[Applier]) -> list[ObjectId]:
    return sorted({id for applier in appliers for id in known_objects(applier.build)})


def _secret_values(transition: Transition) -> Iterator[str]:
    for applier in (*transition.base.values(), *transition.head.values(), *transition.interim):
        for name, found in known_objects(applier.build).items():
            if name.group_kind == SECRET:
                yield from (v for v in entries_of(found.body).values() if "ENC[" not in v)
