"""The ways in which data could be lost today, each with the edit that fixes it.

A message leaves sizes to the table, so that objects with one cause share it.
"""

from collections.abc import Iterator
from dataclasses import replace

from render.flux.applier import ApplierSpec, Removal
from render.flux.controllers import is_release
from render.flux.markers import PRUNE_DISABLED, Marker
from render.kube.kinds import BLANK_VALUES, CRD, KUSTOMIZATION, SECRET
from render.kube.marks import DURABILITY, Durability
from render.predict.apiserver.normal import secret_data
from render.predict.findings import advice
from render.predict.findings.audit.mistaken_marks import foreign_mark, misspelt_mark
from render.predict.findings.audit.survey import Survey
from render.predict.findings.loss.secrets import APPLY_ONCE, annotated_writer, written_keys
from render.predict.findings.wording import finding, listed
from render.predict.load.tree import Key
from render.predict.model.state import Copy
from render.predict.verdict import Finding, FindingCode, Severity

BY_FIX = "`render audit --fix` does that."
_LET_GO = (
    "If data can be rebuilt, say so in place of a mark: "
    f"`{DURABILITY}: {Durability.RECONSTRUCTIBLE}`."
)
_ONCE = "`ssa: IfNotPresent`"


def prunable(survey: Survey) -> Iterator[Finding]:
    for data, piece in survey.precious.items():
        if not (piece.dies_with_object and (remover := survey.remover(data))):
            continue
        key = survey.in_git(data)
        verb = "uninstalls" if is_release(key.id) else "deletes"
        containers = [survey.in_git(place) for place in survey.prunable_containers(key)]
        containers = [place for place in dict.fromkeys(containers) if place != key]
        too = f" So does removing {listed(containers)}." if containers else ""
        yield finding(
            survey.result,
            key,
            FindingCode.UNPROTECTED,
            Severity.ERROR,
            f"has no prune mark. Removing or renaming it in Git {verb} it, with its data."
            + too
            + _mistakes(survey, key, key, *containers),
            _how_to_mark(survey, key, key, *containers),
            _LET_GO,
            chain=(remover, key),
        )


def in_prunable_container(survey: Survey) -> Iterator[Finding]:
    """Report data that goes with its container, unless `prunable` has named that already."""
    for key, piece in survey.precious.items():
        if piece.dies_with_object and survey.remover(key):
            continue
        is_marked = any(copy.spared for copy in survey.owners(key).values())
        for place in survey.prunable_containers(key):
            container = survey.in_git(place)
            found = finding(
                survey.result,
                container,
                container_code(place),
                Severity.ERROR,
                f"{'is marked, but goes' if is_marked else 'goes'} with {container}, which has "
                f"no prune mark. Removing that from Git deletes its data."
                + _mistakes(survey, key, container),
                _how_to_mark(survey, key, container),
                chain=filter(None, (survey.remover(container), container, key)),
            )
            yield replace(found, id=key.id)  # about the data, at the place to edit


def container_code(container: Key) -> FindingCode:
    is_definition = container.id.group_kind == CRD
    return FindingCode.CRD_UNPROTECTED if is_definition else FindingCode.NAMESPACE_UNPROTECTED


def forced(survey: Survey) -> Iterator[Finding]:
    for key, stake in survey.data_and_containers():
        for owner, copy in survey.owners(key).items():
            force = copy.marks.force
            on_owner = "force: true" if owner.id.group_kind == KUSTOMIZATION else force
            edits = [f"`{on_owner}` from {owner}"] if survey.spec(owner).force else []
            edits += [f"`{force}` from it"] if copy.forced else []
            if edits and not survey.spec(owner).skips(copy.body, copy.body):
                yield finding(
                    survey.result,
                    key,
                    FindingCode.FORCE_OVER_DATA,
                    Severity.ERROR,
                    "is applied with force. Any edit that the API server calls invalid deletes "
                    f"it, with {stake}, marked or not.",
                    f"Remove {listed(edits)}.",
                    f"Put `{force}` only on the objects that need it, such as Jobs.",
                    chain=(owner, key),
                )


def mark_in_doubt(survey: Survey) -> Iterator[Finding]:
    """Warn of a mark on a skipped object, which is live only if the object was made with it."""
    observed = survey.result.observed
    for key, stake in survey.data_and_containers():
        if observed and observed.find(key):
            continue  # its marks were read
        for owner, copy in survey.owners(key).items():
            if _may_not_have_landed(survey.spec(owner), copy):
                marker = "`ssa: Ignore` or `reconcile: disabled`" if copy.excluded else _ONCE
                yield finding(
                    survey.result,
                    key,
                    FindingCode.MARK_NEVER_LANDS,
                    Severity.WARNING,
                    f"is protected in Git, but Flux skips it ({marker}). If the mark came after "
                    f"the object, it was never applied, and a removal deletes it with {stake}.",
                    "Look for the mark on the live object.",
                    f"If the cluster lacks the mark, merge `{PRUNE_DISABLED}` without what makes "
                    "Flux skip the object, and put that back afterwards.",
                    chain=(owner, key),
                )


def _may_not_have_landed(spec: ApplierSpec, copy: Copy) -> bool:
    if advice.is_rendered(copy.body):
        return False  # `render diff` judged it in the change that made Flux skip it
    prunes = any(spec.deletes({}, removal) for removal in Removal)
    return prunes and copy.spared and spec.skips(copy.body, copy.body)


def stray_marks(survey: Survey) -> Iterator[Finding]:
    """Someone meant to protect the object, so it may hold what we do not know to be data."""
    known = {key for key, _ in survey.data_and_containers()}
    for key in survey.tree.owners:
        if key in known or survey.in_git(key) != key:
            continue
        mistake = misspelt_mark(survey.tree.body(key), survey.mark(key))
        if mistake and (remover := survey.remover(key)):
            yield finding(
                survey.result,
                key,
                FindingCode.UNPROTECTED,
                Severity.WARNING,
                f"looks marked, but {mistake}. Removing it from Git deletes it.",
                _how_to_mark(survey, key, key),
                chain=(remover, key),
            )


def bare_placeholders(survey: Survey) -> Iterator[Finding]:
    """Warn of a Secret with nothing but empty values, which is there for someone to fill."""
    secrets = (key for key in survey.tree.owners if key.id.group_kind == SECRET)
    for key in secrets:
        for owner, copy in survey.owners(key).items():
            keys = written_keys(copy, survey.spec(owner).ignore)
            is_empty = all(value in BLANK_VALUES for value in secret_data(copy.body).values())
            if keys and is_empty and not annotated_writer(copy.body):
                yield finding(
                    survey.result,
                    key,
                    FindingCode.SECRET_OVERWRITTEN,
                    Severity.WARNING,
                    "looks like a placeholder. If anything fills it, the next reconcile blanks it.",
                    *APPLY_ONCE,
                )


def _how_to_mark(survey: Survey, subject: Key, *unmarked: Key) -> str:
    names: dict[Marker, list[Key | str]] = {}
    for key in unmarked:
        names.setdefault(survey.mark(key), []).append("it" if key == subject else key)
    each = (f"{listed(keys)} with `{mark}`" for mark, keys in names.items())
    fix = f"Annotate {', and '.join(each)}."
    if list(names) == [PRUNE_DISABLED]:
        fix += f" {BY_FIX}"
    if any(copy.if_not_present for key in unmarked for copy in survey.owners(key).values()):
        fix += " Merge that without IfNotPresent, which keeps marks from reaching the cluster."
    return fix


def _mistakes(survey: Survey, subject: Key, *unmarked: Key) -> str:
    said = ""
    for key in unmarked:
        body = survey.tree.body(key)
        if mistake := misspelt_mark(body, survey.mark(key)) or foreign_mark(body):
            said += f" {'It' if key == subject else key} looks marked, but {mistake}."
    return said
