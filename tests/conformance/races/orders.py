"""Play one change on the real cluster in every order, and compare that with the prediction."""

import contextlib
import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from tests.conformance.lab.objects import name_of
from tests.conformance.races.flux import Flux, tree_of
from tests.conformance.races.repository import everything, is_kustomization
from tests.support.commands import render, write_files
from tests.support.trees import ENTRY
from tests.support.trees import flux as kustomization

MOST_PLAYS = 400
"""Of one change. The search knows no prediction, so it seeks missed and false losses alike."""
_WAVE = 8


@dataclass
class Ending:
    """One order, played to rest. Each set holds names of objects."""

    order: list
    lost: set
    present: set
    edited: set
    written: set
    managed: set
    errors: str


@dataclass
class Record:
    base: dict
    head: dict
    existing: set = field(default_factory=set)
    endings: list = field(default_factory=list)
    plays: int = 0
    is_complete: bool = True


def record(cluster, base, head):
    """A cluster cannot be rewound, so each branch replays its prefix under fresh names.

    Orders that reach the same observed state are followed only once from there.
    """
    result, seen = Record(base, head), set()
    trees = [tree_of(files, kustomization("flux-system", ENTRY)) for files in (base, head)]
    bystanders = _bystanders(base, head, *trees)

    def play(branch):
        last, prefix = branch
        with contextlib.closing(Flux(cluster, ENTRY, base, head)) as flux:
            flux.seed(base, last)
            return [(last, fork) for fork in _play(flux, result, prefix, seen, bystanders)]

    branches = [(owner, []) for owner in _co_owners(trees[0]) or [None]]
    with ThreadPoolExecutor(_WAVE) as pool:
        while branches and result.plays < MOST_PLAYS:
            wave, branches = branches[:_WAVE], branches[_WAVE:]
            result.plays += len(wave)
            branches += [fork for forks in pool.map(play, wave) for fork in forks]
    result.is_complete = not branches
    return result


def _play(flux, result, prefix, seen, bystanders):
    uids, contents = flux.uids(), {name: flux.content(name) for name in flux.live}
    result.existing = set(uids)
    order, forks = [], []
    flux.push(result.head)
    while ready := flux.runnable():
        if len(order) < len(prefix):
            choice = prefix[len(order)]
        else:
            if (state := _fingerprint(flux, uids)) in seen:
                return forks
            seen.add(state)
            choice, *others = [name for name in ready if name in bystanders][:1] or ready
            forks += [[*order, other] for other in others]
        order.append(choice)
        flux.step(choice)
    if (state := _fingerprint(flux, uids)) not in seen:
        seen.add(state)
        flux.next_interval()
        lost = {name for name in uids if flux.uids().get(name) != uids[name]}
        edited = {name for name in uids.keys() - lost if flux.content(name) != contents[name]}
        errors = "\n".join(flux.errors().values()).replace(f"{flux.tag}-", "")
        ending = Ending(order, lost, set(flux.live), edited, flux.written, flux.managed(), errors)
        result.endings.append(ending)
    return forks


def _fingerprint(flux, uids):
    objects = {
        name: (uid == uids.get(name), flux.owner(name), flux.content(name))
        for name, uid in flux.uids().items()
    }
    statuses = {
        name: (
            sorted(status.inventory),
            status.revision,
            bool(status.error),
            status.generation == flux.live[name]["metadata"]["generation"],
            "deletionTimestamp" in flux.live[name]["metadata"],
        )
        for name, status in flux.status.items()
    }
    text = json.dumps([objects, statuses, sorted(flux.due)], sort_keys=True)
    return re.sub(rf"\b{flux.tag}\b", "", text)


def _co_owners(builds):
    copies = Counter(name for objects in builds.values() for name in objects or ())
    return [owner for owner, names in builds.items() if any(copies[n] > 1 for n in names or ())]


def _bystanders(base, head, before, after):
    """Kustomizations whose turn cannot matter: nothing of theirs changes or is shared."""
    bodies = everything(base, head)
    copies = Counter(map(name_of, bodies))
    awaited = {on["name"] for b in bodies for on in b.get("spec", {}).get("dependsOn") or ()}
    readers = {name_of(body) for body in bodies if "postBuild" in body.get("spec", {})}
    root = next(iter(before))

    def is_steady(name):
        objects = before[name] or {}
        return before[name] == after.get(name, ()) and all(copies[x] == 2 for x in objects)

    # Down from the entry, through Kustomizations that their parents leave as they are.
    settled = [root]
    for parent in settled:
        for name, body in (before[parent] or {}).items():
            is_same = copies[name] == 2 and (after.get(parent) or {}).get(name) == body
            if is_kustomization(name) and is_same and name not in settled:
                settled.append(name)
    steady = {name for name in settled if is_steady(name) and name.split("/")[-1] not in awaited}
    return steady - readers


def predicted(base, head, folder):
    """The changes that `render diff` reports, by name."""
    write_files(folder / "base", base)
    write_files(folder / "head", head)
    is_bootstrapped = any(name.endswith("gotk-sync.yaml") for name in base)
    entry = () if is_bootstrapped else ("--entry", ENTRY)
    result = render("diff", "base", "head", *entry, "--format", "json", cwd=folder)
    assert result.status in (0, 1), result.err
    return {change["id"]: change for change in result.json["changes"]}


def wrong_losses(changes, played):
    """A certain loss happens in every order, an uncertain one in some, and no other in any."""
    assert played.endings
    for name in sorted(played.existing):
        change = changes.get(name, {})
        losing = [ending.order for ending in played.endings if name in ending.lost]
        sparing = [ending.order for ending in played.endings if name not in ending.lost]
        if change.get("action") not in ("deleted", "recreated"):
            if losing:
                yield f"missed loss: {name} is lost in the order {losing[0]}"
        elif change["certain"] and sparing:
            yield f"false certainty: {name} survives the order {sparing[0]}"
        elif not losing:
            yield f"false alarm: {name} is lost in no order"


def wrong_fates(changes, played):
    """Every other action must be true of each order."""
    for ending in played.endings:
        for name in sorted(played.existing | ending.present | changes.keys()):
            action = changes.get(name, {}).get("action", "unchanged")
            existed, exists = name in played.existing, name in ending.present
            is_as_it_was = existed == exists and name not in ending.edited
            is_true = {
                "created": exists and not existed,
                "configured": existed and name in ending.written,
                "deleted": name not in ending.lost or not exists,
                "recreated": exists,
                "orphaned": exists and name not in ending.managed,
                "skipped": is_as_it_was,
                "rejected": is_as_it_was and name in ending.errors,
                "unchanged": is_as_it_was and (name in ending.managed or not exists),
            }
            if not is_true[action]:
                yield f"{name} is not {action} in the order {ending.order}"
