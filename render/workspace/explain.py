"""What `render explain` does."""

import os
from collections.abc import Collection
from pathlib import Path

from render.diagnostics import Code, refusal, suggest
from render.kube.objects import GroupKind
from render.layout import RENDERED
from render.manifests.explain import explain_file, explain_objects
from render.manifests.tree import Tree
from render.workspace.estates import data_kinds, estate_root, open_folder, rendered


def explanation(directory: str, subject: str) -> str:
    """Explain an object's id, a rendered file, or any other file of the estate."""
    files = open_folder(directory)
    tree = rendered(files)
    path = _path_in_estate(estate_root(directory), subject)
    if path and not path.startswith(f"{RENDERED}/"):
        reached = explain_file(tree, path) or ["no Project"]
        return "\n".join([f"{path} reaches", *(f"  {line}" for line in reached)])
    return _about_objects(tree, data_kinds(files), path or subject)


def _path_in_estate(root: Path, subject: str) -> str | None:
    """Find a file that is named from the estate's folder, or from the current one."""
    for place in (os.path.join(root, subject), subject):
        if os.path.isfile(place):
            return os.path.relpath(os.path.realpath(place), root).replace(os.sep, "/")
    return None


def _about_objects(tree: Tree, kinds: Collection[GroupKind], subject: str) -> str:
    objects = list(explain_objects(tree, kinds))
    if subject.endswith("/kustomization.yaml"):
        beside = subject.removesuffix("kustomization.yaml")
        found = [lines for names, lines in objects if names[-1].startswith(beside)]
    else:
        found = [lines for names, lines in objects if subject.lower() in map(str.lower, names)]
    if not found:
        fix = "write Kind/namespace/name, Kind/name for cluster scope, or a file's path"
        fix = suggest(subject, (names[0] for names, _ in objects), fix)
        cause = f"'{subject}' is neither a rendered object nor a file that render reads or writes"
        raise refusal(None, Code.UNKNOWN_REFERENCE, cause, fix)
    return "\n\n".join("\n".join(lines) for lines in found)
