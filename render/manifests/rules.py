"""The rule table: which objects Flux may never prune, and which it may apply only once."""

from collections.abc import Callable
from typing import NamedTuple

from render.flux.markers import IF_NOT_PRESENT, PRUNE_DISABLED, Marker
from render.kube import kinds, marks
from render.kube.data import generates_secret
from render.kube.marks import Durability
from render.kube.objects import Body, annotations
from render.manifests.item import Item

NO_MARKS: frozenset[Marker] = frozenset()
NEVER_PRUNE = frozenset({PRUNE_DISABLED})
APPLY_ONCE = frozenset({IF_NOT_PRESENT})


class RuleInput(NamedTuple):
    item: Item
    ephemeral: bool
    shelters: bool = False
    """A Namespace that holds a `createOnly` claim, or a Project besides its own."""


class Rule(NamedTuple):
    name: str
    adr: int
    applies: Callable[[RuleInput], bool]
    marks: frozenset[Marker]
    why: str
    field: str
    """What to write in place of a marker."""


def is_create_only(subject: RuleInput) -> bool:
    return subject.item.create_only


def is_copy(subject: RuleInput) -> bool:
    return subject.item.secret_source == "copy"


def is_filled(subject: RuleInput) -> bool:
    return subject.item.secret_source == "filled"


def is_generated(subject: RuleInput) -> bool:
    return generates_secret(subject.item.body)


def is_disposable(subject: RuleInput) -> bool:
    return subject.ephemeral or subject.item.retire is not None


def is_namespace(subject: RuleInput) -> bool:
    return subject.item.kind == kinds.NAMESPACE


def is_kept_data(subject: RuleInput) -> bool:
    durability = subject.item.durability
    return durability is not None and durability.is_kept and not is_namespace(subject)


RULES = (
    Rule(
        "made-elsewhere",
        adr=4,
        applies=is_create_only,
        marks=NEVER_PRUNE | APPLY_ONCE,
        why="someone else made it, and its live form wins",
        field="createOnly",
    ),
    Rule(
        "copied-secret",
        adr=3,
        applies=is_copy,
        marks=APPLY_ONCE,
        why="Flux would blank the copy on every run",
        field="the secret's source (copy or filled)",
    ),
    Rule(
        "filled-secret-meant-to-go",
        adr=3,
        applies=lambda subject: is_filled(subject) and is_disposable(subject),
        marks=APPLY_ONCE,
        why="Flux would blank it on every run, and it is meant to go",
        field="retire, or the environment's ephemeral",
    ),
    Rule(
        "filled-secret",
        adr=3,
        applies=is_filled,
        marks=NEVER_PRUNE | APPLY_ONCE,
        why="Flux would blank it on every run, and it may be the only copy of a password",
        field="the secret's source (filled), or retire",
    ),
    Rule(
        "sheltering-namespace",
        adr=7,
        applies=lambda subject: subject.shelters and is_disposable(subject),
        marks=NEVER_PRUNE,
        why="it holds data that is not its Project's to delete",
        field="the createOnly of its claims, or the other Project's namespace",
    ),
    Rule(
        "meant-to-go",
        adr=7,
        applies=is_disposable,
        marks=NO_MARKS,
        why="it is retired, or its environment is ephemeral",
        field="retire, createOnly, or the environment's ephemeral",
    ),
    Rule(
        "namespace",
        adr=1,
        applies=is_namespace,
        marks=NEVER_PRUNE,
        why="deleting a namespace deletes what is in it, marked or not",
        field="retire, or namespace.createOnly",
    ),
    Rule(
        "kept-claim",
        adr=2,
        applies=lambda subject: is_kept_data(subject) and subject.item.kind == kinds.CLAIM,
        marks=NEVER_PRUNE,
        why="its durability says that its data is worth keeping",
        field="the claim's durability, retire or createOnly",
    ),
    Rule(
        "generated-secret",
        adr=14,
        applies=lambda subject: is_kept_data(subject) and is_generated(subject),
        marks=NEVER_PRUNE,
        why="its Secret goes with it, and holds the only copy of a generated value",
        field=f"the secret's retire (in a manifest, {marks.DURABILITY}: reconstructible)",
    ),
    Rule(
        "data-owner",
        adr=8,
        applies=lambda subject: (
            is_kept_data(subject) and subject.item.kind != kinds.CLAIM and not is_generated(subject)
        ),
        marks=NEVER_PRUNE,
        why="its controller deletes the data with it",
        field=f"durability: reconstructible (in a manifest, the annotation {marks.DURABILITY})",
    ),
    Rule(
        "the-rest",
        adr=9,
        applies=lambda _: True,
        marks=NO_MARKS,
        why="Git can make it again",
        field=f"durability (in a manifest, the annotation {marks.DURABILITY}: kept), "
        f"createOnly (the annotation {marks.CREATE_ONLY}: 'true'), or a secret with filled",
    ),
)


def decide(subject: RuleInput) -> Rule:
    """Find the first row that fits."""
    for rule in RULES:
        if rule.applies(subject):
            return rule
    raise LookupError(f"no rule fits {subject.item.id}")


def stamp(subject: RuleInput, rule: Rule) -> Body:
    """Add the rule's marks to a body, and the record of why, which `render diff` reads."""
    item = subject.item
    if not (rule.marks or item.durability):
        return item.body
    notes = {marker.key: marker.value for marker in sorted(rule.marks)}
    if item.durability:
        notes[marks.DURABILITY] = (
            Durability.EPHEMERAL if subject.ephemeral else item.durability
        ).value
    if item.secret_source:
        notes[marks.SECRET_SOURCE] = item.secret_source
    if item.retire and (item.durability or is_filled(subject)):
        notes[marks.RETIRED] = item.retire.strip()
    metadata = item.body["metadata"] | {"annotations": {**notes, **annotations(item.body), **notes}}
    return item.body | {"metadata": metadata}
