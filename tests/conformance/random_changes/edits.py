"""What a commit may do to a fleet. An edit with nothing to act on raises IndexError."""

import copy
from collections.abc import Callable
from random import Random

from tests.conformance.random_changes.fleet import (
    KEEP,
    POLICIES,
    REMEDIATIONS,
    SOURCES,
    Claim,
    Fields,
    Fleet,
    Namespace,
    Release,
    random_marks,
    random_release,
)
from tests.support.trees import MARK

Edit = Callable[[Fleet, Random], None]
EDITS: list[Edit] = []


def _edit(function: Edit) -> Edit:
    EDITS.append(function)
    return function


def edited(fleet: Fleet, dice: Random, among: list[Edit] = EDITS) -> tuple[Fleet, str]:
    """Make one of the edits that fit on a copy, and name it."""
    for edit in dice.sample(among, len(among)):
        result = copy.deepcopy(fleet)
        try:
            edit(result, dice)
        except IndexError:
            continue
        if result != fleet:
            return result, edit.__name__
    return fleet, "nothing"


def _toggle(fields: Fields, entries: Fields) -> None:
    for name, value in entries.items():
        if fields.pop(name, None) != value:
            fields[name] = value


def _another(dice: Random, choices: object, current: object):
    return dice.choice([one for one in choices if one != current])


def _with_claim(fleet: Fleet, dice: Random) -> Release:
    return dice.choice([release for release in fleet.releases if release.has_claim])


# Objects in Git


@_edit
def remove_claim(fleet: Fleet, dice: Random) -> None:
    fleet.claims.remove(dice.choice(fleet.claims))


@_edit
def move_to_another_folder(fleet: Fleet, dice: Random) -> None:
    moved = dice.choice([*fleet.claims, *fleet.releases, *fleet.namespaces])
    moved.folder = _another(dice, fleet.folders, moved.folder)


@_edit
def toggle_mark(fleet: Fleet, dice: Random) -> None:
    _toggle(dice.choice([*fleet.claims, *fleet.releases, *fleet.namespaces]).notes, MARK)


@_edit
def toggle_keep_in_git(fleet: Fleet, dice: Random) -> None:
    _toggle(dice.choice(fleet.claims).notes, KEEP)


@_edit
def change_claim(fleet: Fleet, dice: Random) -> None:
    field, value = dice.choice((("size", "1Gi"), ("size", "3Gi"), ("storage_class", "fast")))
    setattr(dice.choice(fleet.claims), field, value)


@_edit
def remove_namespace(fleet: Fleet, dice: Random) -> None:
    """Its claims leave Git too."""
    used = {name for one in fleet.releases for name in (one.namespace, one.target)}
    namespace = dice.choice([one for one in fleet.namespaces if one.name not in used])
    fleet.namespaces.remove(namespace)
    fleet.claims = [claim for claim in fleet.claims if claim.namespace != namespace.name]


# Kustomizations


@_edit
def toggle_policy(fleet: Fleet, dice: Random) -> None:
    _toggle(fleet.folders[dice.choice(fleet.app_folders)].spec, dice.choice(POLICIES))


@_edit
def toggle_dependency(fleet: Fleet, dice: Random) -> None:
    key = dice.choice(fleet.app_folders)
    other = dice.choice([one for one in fleet.folders if not fleet.waits_for(one, key)])
    folder = fleet.folders[key]
    folder.depends_on = sorted({*folder.depends_on} ^ {other})


@_edit
def rename_kustomization(fleet: Fleet, dice: Random) -> None:
    dice.choice(list(fleet.folders.values())).name += "-new"


@_edit
def change_parent(fleet: Fleet, dice: Random) -> None:
    key = dice.choice(fleet.app_folders)
    possible = [None, *(one for one in fleet.folders if not fleet.waits_for(one, key))]
    fleet.folders[key].parent = _another(dice, possible, fleet.folders[key].parent)


@_edit
def remove_kustomization(fleet: Fleet, dice: Random) -> None:
    """What it applied goes with it, or to an heir."""
    key = dice.choice(fleet.app_folders)
    del fleet.folders[key]
    heir = dice.choice([None, *fleet.folders])
    for folder in fleet.folders.values():
        folder.depends_on = [one for one in folder.depends_on if one != key]
        if folder.parent == key:
            folder.parent = None
    for things in (fleet.namespaces, fleet.claims, fleet.releases):
        for thing in [one for one in things if one.folder == key]:
            if heir:
                thing.folder = heir
            else:
                things.remove(thing)
    for release in fleet.releases:
        if release.values_folder == key:
            release.values_folder = release.folder


@_edit
def toggle_suspension(fleet: Fleet, dice: Random) -> None:
    appliers = [*fleet.releases, *(fleet.folders[key] for key in fleet.app_folders)]
    _toggle(dice.choice(appliers).spec, {"suspend": True})


# Releases


@_edit
def remove_release(fleet: Fleet, dice: Random) -> None:
    fleet.releases.remove(dice.choice(fleet.releases))


@_edit
def rename_helm_release(fleet: Fleet, dice: Random) -> None:
    release = dice.choice(fleet.releases)
    if dice.random() < 0.5 and "targetNamespace" not in release.spec:
        release.spec.setdefault("releaseName", release.name)
    release.name += "-new"


@_edit
def retarget_release(fleet: Fleet, dice: Random) -> None:
    namespace = dice.choice(fleet.namespaces).name
    targets = [
        {"releaseName": "other"},
        {"targetNamespace": namespace},
        {"storageNamespace": namespace},
    ]
    release = dice.choice(fleet.releases)
    if all(one.spec.get("releaseName") != "other" for one in fleet.releases):
        release.spec |= dice.choice(targets)


@_edit
def change_remediation(fleet: Fleet, dice: Random) -> None:
    dice.choice(fleet.releases).spec |= copy.deepcopy(dice.choice(REMEDIATIONS))


@_edit
def switch_persistence_off(fleet: Fleet, dice: Random) -> None:
    _with_claim(fleet, dice).values["persistence"] = False


@_edit
def toggle_keep(fleet: Fleet, dice: Random) -> None:
    _toggle(_with_claim(fleet, dice).values, {"keep": True})


@_edit
def refuse_upgrade(fleet: Fleet, dice: Random) -> None:
    """Each of these edits a field that cannot change."""
    release = dice.choice(fleet.releases)
    refused = [{"storageClass": "fast"}, {"size": "1Gi"}] if release.has_claim else []
    if release.chart.workload:
        refused.append({"selector": "other"})
    release.values |= dice.choice(refused)


@_edit
def rename_by_values(fleet: Fleet, dice: Random) -> None:
    dice.choice(fleet.releases).values["prefix"] += "-full"


@_edit
def move_values(fleet: Fleet, dice: Random) -> None:
    release = dice.choice(fleet.releases)
    release.values_folder = _another(dice, [None, *fleet.folders], release.values_folder)


@_edit
def change_source(fleet: Fleet, dice: Random) -> None:
    release = dice.choice(fleet.releases)
    release.source = _another(dice, SOURCES, release.source)


# Charts


@_edit
def bump_chart(fleet: Fleet, dice: Random) -> None:
    dice.choice(fleet.releases).chart.version += 1


@_edit
def rename_claim_in_chart(fleet: Fleet, dice: Random) -> None:
    chart = _with_claim(fleet, dice).chart
    chart.claim_suffix += "-v2"
    chart.version += 1


@_edit
def toggle_keep_in_chart(fleet: Fleet, dice: Random) -> None:
    """A chart in Git may be edited without a new version."""
    release = _with_claim(fleet, dice)
    release.chart.always_keeps = not release.chart.always_keeps
    if release.source != "git" or dice.random() < 0.5:
        release.chart.version += 1


@_edit
def rename_chart(fleet: Fleet, dice: Random) -> None:
    dice.choice(fleet.releases).chart.name += "-fork"


@_edit
def change_workload(fleet: Fleet, dice: Random) -> None:
    chart = dice.choice([one.chart for one in fleet.releases if not one.chart.hook])
    chart.workload = _another(dice, (None, "Deployment", "StatefulSet"), chart.workload)
    chart.version += 1


# Between Git and a chart


@_edit
def move_claim_to_git(fleet: Fleet, dice: Random) -> None:
    release = _with_claim(fleet, dice)
    release.values["existingClaim"] = release.claim_name
    folder = dice.choice(list(fleet.folders))
    fleet.claims.append(Claim(release.claim_name, release.target, folder, random_marks(dice)))


@_edit
def move_claim_to_chart(fleet: Fleet, dice: Random) -> None:
    release = dice.choice([one for one in fleet.releases if "existingClaim" in one.values])
    name = release.values.pop("existingClaim")
    fleet.claims = [claim for claim in fleet.claims if claim.name != name]


@_edit
def adopt_claim_by_new_release(fleet: Fleet, dice: Random) -> None:
    claim = dice.choice([one for one in fleet.claims if "-" not in one.name])
    fleet.claims.remove(claim)
    heir = random_release(fleet, dice, f"heir-{claim.name}")
    heir.namespace, heir.chart.claim_suffix = claim.namespace, ""
    heir.values["prefix"] = claim.name
    if dice.random() < 0.4:
        heir.values["storageClass"] = "fast"
    fleet.releases.append(heir)


@_edit
def move_namespace_to_git(fleet: Fleet, dice: Random) -> None:
    chart = dice.choice([one.chart for one in fleet.releases if one.chart.own_namespace])
    folder = dice.choice(list(fleet.folders))
    fleet.namespaces.append(Namespace(chart.own_namespace, folder, random_marks(dice)))
    chart.own_namespace = None
    chart.version += 1


@_edit
def move_namespace_to_chart(fleet: Fleet, dice: Random) -> None:
    homes = {release.namespace for release in fleet.releases}
    namespace = dice.choice([one for one in fleet.namespaces if one.name not in homes])
    chart = dice.choice([one.chart for one in fleet.releases if not one.chart.own_namespace])
    fleet.namespaces.remove(namespace)
    chart.own_namespace = namespace.name
    chart.version += 1
