"""The ways in which data could be lost today, each with the edit that fixes it.

A message leaves sizes to the table, so that objects with one cause share it.
"""

from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher

from render.flux.applier import Removal
from render.flux.markers import PRUNE_DISABLED, Marker, non_text_label
from render.kube.kinds import BLANK_VALUES, CRD, HELM_RELEASE, KUSTOMIZATION, SECRET
from render.kube.marks import DURABILITY, Durability
from render.kube.objects import Body, annotations, labels, mapping_at
from render.predict.apiserver.normal import secret_data
from render.predict.findings.audit.survey import Survey
from render.predict.findings.loss.secrets import APPLY_ONCE, annotated_writer, written_keys
from render.predict.findings.wording import finding, listed, project_of
from render.predict.load.tree import Key
from render.predict.verdict import Finding, FindingCode, Severity

BY_FIX = "`render audit --fix` does that."
_MARK = f"`{PRUNE_DISABLED}`"
_LET_GO = f"If the data can be rebuilt, say so with `{DURABILITY}: {Durability.RECONSTRUCTIBLE}`."
_MARKS_OF_OTHER_TOOLS = {
    "helm.sh/resource-policy": "keep",
    "argocd.argoproj.io/sync-options": "prune=false",
}


def prunable(survey: Survey) -> Iterator[Finding]:
    for data, piece in survey.precious.items():
        if not (piece.dies_with_object and (remover := survey.remover(data))):
            continue
        key = survey.in_git(data)
        verb = "uninstalls" if key.id.group_kind == HELM_RELEASE else "deletes"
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
            f"{_mark(survey, key, key, *containers)} {_LET_GO}",
            chain=(remover, key),
        )


def in_prunable_container(survey: Survey) -> Iterator[Finding]:
    """Only where `prunable` has not named the container already."""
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
                _mark(survey, key, container),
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
                    f"Remove {listed(edits)}. Put `{force}` only on the objects that "
                    "need it, such as Jobs.",
                    chain=(owner, key),
                )


def mark_in_doubt(survey: Survey) -> Iterator[Finding]:
    """`createOnly` is left out: `render diff` judged it in the change that set it."""
    for key, stake in survey.data_and_containers():
        for owner, copy in survey.owners(key).items():
            spec = survey.spec(owner)
            matters = any(spec.deletes({}, removal) for removal in Removal) and not project_of(
                copy.body
            )
            is_read = survey.result.observed and survey.result.observed.find(key)
            if copy.spared and spec.skips(copy.body, copy.body) and matters and not is_read:
                marker = "Ignore or reconcile: disabled" if copy.excluded else "IfNotPresent"
                yield finding(
                    survey.result,
                    key,
                    FindingCode.MARK_NEVER_LANDS,
                    Severity.WARNING,
                    f"is protected in Git, but Flux skips it ({marker}). If the mark came after "
                    f"the object, it was never applied, and a removal deletes it with {stake}.",
                    f"Look for the mark on the live object. If it is missing, merge {_MARK} "
                    f"without {marker}, and put that back afterwards.",
                    chain=(owner, key),
                )


def stray_marks(survey: Survey) -> Iterator[Finding]:
    """Someone meant to protect the object, so it may hold what we do not know to be data."""
    told = {key for key, _ in survey.data_and_containers()}
    for key in survey.tree.owners:
        mistake = key not in told and _misspelt_mark(survey.tree.body(key), survey.mark(key))
        if mistake and (remover := survey.remover(key)) and survey.in_git(key) == key:
            yield finding(
                survey.result,
                key,
                FindingCode.UNPROTECTED,
                Severity.WARNING,
                f"looks marked, but {mistake}. Removing it from Git deletes it.",
                _mark(survey, key, key),
                chain=(remover, key),
            )


def bare_placeholders(survey: Survey) -> Iterator[Finding]:
    """A Secret with nothing but empty values is there to be filled, if we cannot tell by whom."""
    for key, owners in survey.tree.owners.items():
        for owner, copy in owners.items() if key.id.group_kind == SECRET else ():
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


def _mark(survey: Survey, subject: Key, *unmarked: Key) -> str:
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
        if mistake := _misspelt_mark(body, survey.mark(key)) or _foreign_mark(body):
            said += f" {'It' if key == subject else key} looks marked, but {mistake}."
    return said


def _misspelt_mark(body: Body, mark: Marker) -> str | None:
    if mark.key in labels(body) and not mark.on(body) and (name := non_text_label(body)):
        return f"Flux drops all its labels, since the value of `{name}` is not in quotes"
    for name, value in {**labels(body), **annotations(body)}.items():
        word = str(value).lower()
        if name == mark.key and word not in ("disabled", "enabled", "true"):
            return f"Flux reads only the value `disabled`, not `{word[:40]}`"
        if name != mark.key and _resembles_the_key(name.lower()):
            reader = "Flux" if mark == PRUNE_DISABLED else "the controller that applies it"
            return f"{reader} does not read the key `{name}`"
    for path in (("metadata",), ("spec",), ("spec", "template", "metadata", "annotations")):
        if mark.key in mapping_at(body, *path):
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
