"""The ways in which data could be lost today, each with the edit that mends it."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher

from render.kube.kinds import BLANK_VALUES, CRD, HELM_RELEASE, SECRET
from render.kube.marks import DURABILITY, FORCE_ENABLED, IF_NOT_PRESENT, PRUNE_DISABLED, Standing
from render.kube.objects import Body, annotations, labels, list_at, mapping_at
from render.predict.audit.survey import Survey
from render.predict.findings.secrets import annotated_writer, written_keys
from render.predict.findings.wording import finding, listed, project_of
from render.predict.model.controller import skips
from render.predict.model.normal import secret_data
from render.predict.model.state import Key
from render.predict.verdict import Finding, FindingCode, Severity

_MARK = f"`{PRUNE_DISABLED}`"
_LET_GO = f"If the data can be rebuilt, say so with `{DURABILITY}: {Standing.RECONSTRUCTIBLE}`."
_MARKS_OF_OTHER_TOOLS = {
    "helm.sh/resource-policy": "keep",
    "argocd.argoproj.io/sync-options": "prune=false",
}


def prunable(survey: Survey) -> Iterator[Finding]:
    for key, piece in survey.precious.items():
        if not (piece.dies_with_object and (remover := survey.remover(key))):
            continue
        verb = "uninstalls" if key.id.group_kind == HELM_RELEASE else "deletes"
        containers = survey.prunable_containers(key)
        too = f" So does removing {listed(containers)}." if containers else ""
        yield finding(
            survey.outcome,
            key,
            FindingCode.UNPROTECTED,
            Severity.ERROR,
            f"has no prune mark. Removing or renaming it in Git {verb} it, with {piece.stake}."
            + too
            + _mistakes(survey, key, key, *containers),
            f"{_mark(survey, key, key, *containers)} {_LET_GO}",
            chain=(remover, key),
        )


def in_prunable_container(survey: Survey) -> Iterator[Finding]:
    """Only where `prunable` has not named the container already."""
    for key, piece in survey.precious.items():
        if piece.dies_with_object and survey.remover(key):
            continue
        is_marked = any(copy.spared for copy in survey.holders(key).values())
        for container in survey.prunable_containers(key):
            found = finding(
                survey.outcome,
                container,
                container_code(container),
                Severity.ERROR,
                f"{'is marked, but goes' if is_marked else 'goes'} with {container}, which has "
                f"no prune mark. Removing that from Git deletes {piece.stake}."
                + _mistakes(survey, key, container),
                _mark(survey, key, container),
                chain=filter(None, (survey.remover(container), container, key)),
            )
            yield replace(found, id=key.id)  # about the data, at the place to edit


def container_code(container: Key) -> FindingCode:
    is_definition = container.id.group_kind == CRD
    return FindingCode.CRD_UNPROTECTED if is_definition else FindingCode.NAMESPACE_UNPROTECTED


def forced(survey: Survey) -> Iterator[Finding]:
    for key, stake in survey.data_and_containers():
        for holder, copy in survey.holders(key).items():
            edits = [f"`force: true` from {holder}"] if survey.spec(holder).force else []
            edits += [f"`{FORCE_ENABLED}` from it"] if copy.forced else []
            if edits and not skips(copy, copy):
                yield finding(
                    survey.outcome,
                    key,
                    FindingCode.FORCE_OVER_DATA,
                    Severity.ERROR,
                    "is applied with force. Any edit that the API server calls invalid deletes "
                    f"it, with {stake}, marked or not.",
                    f"Remove {listed(edits)}. Put `{FORCE_ENABLED}` only on the objects that "
                    "need it, such as Jobs.",
                    chain=(holder, key),
                )


def mark_in_doubt(survey: Survey) -> Iterator[Finding]:
    """`createOnly` is left out: `render diff` judged it in the change that set it."""
    for key, stake in survey.data_and_containers():
        for holder, copy in survey.holders(key).items():
            spec = survey.spec(holder)
            matters = (spec.prune or spec.deletes_inventory) and not project_of(copy.body)
            if copy.spared and skips(copy, copy) and matters:
                marker = "Ignore or reconcile: disabled" if copy.excluded else "IfNotPresent"
                yield finding(
                    survey.outcome,
                    key,
                    FindingCode.MARK_NEVER_LANDS,
                    Severity.WARNING,
                    f"is protected in Git, but Flux skips it ({marker}). If the mark came after "
                    f"the object, it never landed, and a removal deletes it with {stake}.",
                    f"Look for the mark on the live object. If it is missing, merge {_MARK} "
                    f"without {marker}, and put that back afterwards.",
                    chain=(holder, key),
                )


def stray_marks(survey: Survey) -> Iterator[Finding]:
    """Someone meant to protect the object, so it may hold what we do not know to be data."""
    told = {key for key, _ in survey.data_and_containers()}
    for key in survey.tree.holders:
        mistake = key not in told and _misspelt_mark(survey.tree.body(key))
        if mistake and (remover := survey.remover(key)):
            yield finding(
                survey.outcome,
                key,
                FindingCode.UNPROTECTED,
                Severity.WARNING,
                f"looks marked, but {mistake}. Removing it from Git deletes it.",
                _mark(survey, key, key),
                chain=(remover, key),
            )


def bare_placeholders(survey: Survey) -> Iterator[Finding]:
    """A Secret with nothing but empty values is there to be filled, if we cannot tell by whom."""
    for key, holders in survey.tree.holders.items():
        for holder, copy in holders.items() if key.id.group_kind == SECRET else ():
            keys = written_keys(copy, list_at(survey.spec(holder).fields, "ignore"))
            is_empty = all(value in BLANK_VALUES for value in secret_data(copy.body).values())
            if keys and is_empty and not annotated_writer(copy.body):
                yield finding(
                    survey.outcome,
                    key,
                    FindingCode.SECRET_OVERWRITTEN,
                    Severity.WARNING,
                    "looks like a placeholder. If anything fills it, the next reconcile blanks it.",
                    f"Annotate it `{IF_NOT_PRESENT}`, or declare none of those keys.",
                )


def _mark(survey: Survey, subject: Key, *unmarked: Key) -> str:
    names = listed("it" if key == subject else key for key in unmarked)
    fix = f"Annotate {names} with {_MARK}."
    if any(copy.if_not_present for key in unmarked for copy in survey.holders(key).values()):
        fix += " Merge that without IfNotPresent, under which no mark reaches the cluster."
    return fix


def _mistakes(survey: Survey, subject: Key, *unmarked: Key) -> str:
    said = ""
    for key in unmarked:
        body = survey.tree.body(key)
        if mistake := _misspelt_mark(body) or _foreign_mark(body):
            said += f" {'It' if key == subject else key} looks marked, but {mistake}."
    return said


def _misspelt_mark(body: Body) -> str | None:
    for name, value in {**labels(body), **annotations(body)}.items():
        word = str(value).lower()
        if name == PRUNE_DISABLED.key and word not in ("disabled", "enabled", "true"):
            return f"Flux reads only the value `disabled`, not `{word[:40]}`"
        if name != PRUNE_DISABLED.key and _resembles_the_key(name.lower()):
            return f"Flux does not read the key `{name}`"
    for path in (("metadata",), ("spec",), ("spec", "template", "metadata", "annotations")):
        if PRUNE_DISABLED.key in mapping_at(body, *path):
            return f"Flux does not look for the mark in `{'.'.join(path)}`"
    return None


def _resembles_the_key(name: str) -> bool:
    prefix, _, word = name.rpartition("/")
    if word == "prune":
        return not prefix or "flux" in prefix or "kustomize" in prefix
    return "flux" in prefix and SequenceMatcher(None, word, "prune").ratio() >= 0.66


def _foreign_mark(body: Body) -> str | None:
    for name, value in _MARKS_OF_OTHER_TOOLS.items():
        if value in str(annotations(body).get(name)).lower():
            return f"Flux does not read `{name}`"
    return None
