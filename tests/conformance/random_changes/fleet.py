"""A small repository as data, and a random one that Flux can make Ready."""

import copy
from dataclasses import dataclass, field
from random import Random
from typing import Any

from tests.support.trees import MARK

Fields = dict[str, Any]

KEEP = {"helm.sh/resource-policy": "keep"}
SOURCES = ("git", "index", "oci")
REMEDIATIONS: list[Fields] = [
    {"upgrade": {"remediation": {"retries": 1}}},
    {"upgrade": {"remediation": {"retries": 1}, "cleanupOnFail": True}},
    {"upgrade": {"remediation": {"retries": 1, "strategy": "uninstall"}}},
    {"upgrade": {"remediation": {"strategy": "uninstall", "remediateLastFailure": True}}},
    {"upgrade": {"strategy": {"name": "RetryOnFailure"}}},
    {"install": {"remediation": {"retries": 1}}},
]
POLICIES: list[Fields] = [
    {"force": True},
    {"prune": False},
    {"deletionPolicy": "Orphan"},
    {"deletionPolicy": "Delete"},
]
_HOOKS = ("pre-install", "pre-install,pre-upgrade", "post-install,post-upgrade")


@dataclass
class Folder:
    """A folder and the Kustomization that applies it. Others refer to it by its key."""

    name: str
    parent: str | None = None
    depends_on: list[str] = field(default_factory=list)
    spec: Fields = field(default_factory=dict)


@dataclass
class Namespace:
    name: str
    folder: str
    notes: Fields


@dataclass
class Claim:
    name: str
    namespace: str
    folder: str
    notes: Fields
    size: str = "2Gi"
    storage_class: str = "standard"


@dataclass
class Chart:
    name: str
    workload: str | None
    version: int = 1
    claim_suffix: str = "-data"
    names_namespace: bool = False
    always_keeps: bool = False
    hook: str | None = None
    when_deleted: str = "Retain"
    own_namespace: str | None = None


@dataclass
class Release:
    name: str
    namespace: str
    folder: str
    chart: Chart
    source: str
    notes: Fields
    spec: Fields
    values: Fields
    values_folder: str | None = None
    """Where a ConfigMap has the values, if they are not inline."""

    @property
    def target(self) -> str:
        return self.spec.get("targetNamespace", self.namespace)

    @property
    def claim_name(self) -> str:
        return self.values["prefix"] + self.chart.claim_suffix

    @property
    def has_claim(self) -> bool:
        return self.values["persistence"] and not self.values.get("existingClaim")


@dataclass
class Fleet:
    tag: str
    """In every namespace's name, so that many fleets can share a cluster."""
    folders: dict[str, Folder] = field(default_factory=dict)
    namespaces: list[Namespace] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    releases: list[Release] = field(default_factory=list)

    @property
    def app_folders(self) -> list[str]:
        return [key for key in self.folders if key != "base"]

    @property
    def shared_namespaces(self) -> list[str]:
        return [f"one-{self.tag}", f"two-{self.tag}"]

    def waits_for(self, key: str, other: str) -> bool:
        folder = self.folders[key]
        ahead = [*folder.depends_on, *filter(None, [folder.parent])]
        return key == other or any(self.waits_for(one, other) for one in ahead)


def sometimes(dice: Random, chance: float, fields: Fields) -> Fields:
    return copy.deepcopy(fields) if dice.random() < chance else {}


def random_fleet(dice: Random, tag: str) -> Fleet:
    fleet = Fleet(tag, {"base": Folder("base")})
    for key in ("apps", "more")[: dice.randint(1, 2)]:
        folder = Folder(key, spec=sometimes(dice, 0.3, dice.choice(POLICIES)))
        # Only a child starts at once and still finds its namespace.
        if dice.random() < 0.5:
            folder.parent = "base"
        elif dice.random() < 0.6:
            folder.depends_on.append("base")
        fleet.folders[key] = folder
    for name in fleet.shared_namespaces:
        fleet.namespaces.append(Namespace(name, "base", sometimes(dice, 0.65, MARK)))
    for name in ("files", "cache")[: dice.randint(0, 2)]:
        place = dice.choice(fleet.shared_namespaces), dice.choice(fleet.app_folders)
        fleet.claims.append(Claim(name, *place, random_marks(dice)))
    for name in ("db", "web")[: dice.choice((1, 1, 1, 2))]:
        _add_release(fleet, dice, name)
    return fleet


def random_marks(dice: Random) -> Fields:
    return sometimes(dice, 0.5, MARK) | sometimes(dice, 0.2, KEEP)


def random_release(fleet: Fleet, dice: Random, name: str) -> Release:
    chart = Chart(
        name=f"{name}-chart",
        workload=dice.choice((None, None, "Deployment", "Deployment", "StatefulSet")),
        names_namespace=dice.random() < 0.5,
        always_keeps=dice.random() < 0.1,
        when_deleted=dice.choice(("Retain", "Delete")),
    )
    values = {"prefix": name, "persistence": True} | sometimes(dice, 0.25, {"keep": True})
    return Release(
        name=name,
        namespace=fleet.shared_namespaces[0],
        folder=dice.choice(fleet.app_folders),
        chart=chart,
        source=dice.choice(SOURCES),
        notes=sometimes(dice, 0.15, MARK),
        spec=sometimes(dice, 0.6, dice.choice(REMEDIATIONS)),
        values=values,
    )


def _add_release(fleet: Fleet, dice: Random, name: str) -> None:
    release = random_release(fleet, dice, name)
    release.spec |= sometimes(dice, 0.15, {"targetNamespace": fleet.shared_namespaces[1]})
    if dice.random() < 0.15:
        release.values_folder = release.folder
    if dice.random() < 0.15:
        release.chart.own_namespace = f"{name}-{fleet.tag}"
    if dice.random() < 0.15 and release.chart.workload != "Deployment":
        release.chart.hook = dice.choice(_HOOKS)
    elif dice.random() < 0.25:
        release.values["existingClaim"] = release.claim_name
        claim = Claim(release.claim_name, release.target, release.folder, random_marks(dice))
        fleet.claims.append(claim)
    fleet.releases.append(release)
