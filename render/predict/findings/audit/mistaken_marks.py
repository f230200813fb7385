"""Annotations and labels that look like a prune mark, and protect nothing."""

from difflib import SequenceMatcher

from render.flux.markers import PRUNE_DISABLED, Marker, non_text_label
from render.kube.objects import Body, annotations, labels, mapping_at

_MARKS_OF_OTHER_TOOLS = {
    "helm.sh/resource-policy": "keep",
    "argocd.argoproj.io/sync-options": "prune=false",
}
_WRONG_PLACES = (("metadata",), ("spec",), ("spec", "template", "metadata", "annotations"))
_LEAST_LIKENESS = 0.66


def misspelt_mark(body: Body, mark: Marker) -> str | None:
    """Say why an attempt at this mark does not count."""
    if mark.key in labels(body) and not mark.on(body) and (name := non_text_label(body)):
        return f"Flux drops all its labels, since the value of `{name}` is not in quotes"
    for name, value in {**labels(body), **annotations(body)}.items():
        word = str(value).lower()
        if name == mark.key and word not in ("disabled", "enabled", "true"):
            return f"Flux reads only the value `disabled`, not `{word[:40]}`"
        if name != mark.key and _resembles_the_key(name.lower()):
            reader = "Flux" if mark == PRUNE_DISABLED else "the controller that applies it"
            return f"{reader} does not read the key `{name}`"
    for path in _WRONG_PLACES:
        if mark.key in mapping_at(body, *path):
            return f"Flux does not look for the mark in `{'.'.join(path)}`"
    return None


def _resembles_the_key(name: str) -> bool:
    prefix, _, word = name.rpartition("/")
    if word == "prune":
        return not prefix or "flux" in prefix or "kustomize" in prefix
    return "flux" in prefix and SequenceMatcher(None, word, "prune").ratio() >= _LEAST_LIKENESS


def foreign_mark(body: Body) -> str | None:
    """Say that the object has the mark of another tool."""
    for name, value in _MARKS_OF_OTHER_TOOLS.items():
        if value in str(annotations(body).get(name)).lower():
            return f"Flux does not read `{name}`"
    return None
