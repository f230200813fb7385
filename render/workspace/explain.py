"""What `render explain` does."""

import os

from render.diagnostics import Code, refusal, suggest
from render.layout import RENDERED
from render.manifests.explain import explain_file, explain_objects
from render.workspace.estates import data_kinds, estate_root, open_folder, rendered


def explanation(directory: str, subject: str) -> str:
    """Explain an object's id, a rendered file, or any other file of the estate."""
    root, files = estate_root(directory), open_folder(directory)
    tree = rendered(files)
    places = (os.path.join(root, subject), subject)
    file = next((os.path.realpath(place) for place in places if os.path.isfile(place)), None)
    path = os.path.relpath(file, root).replace(os.sep, "/") if file else subject
    if file and not path.startswith(f"{RENDERED}/"):
        lines = [f"  {line}" for line in explain_file(tree, path) or ["no Project"]]
        return "\n".join([f"{path} reaches", *lines])
    objects = list(explain_objects(tree, data_kinds(files)))
    if path.endswith("/kustomization.yaml"):
        beside = path.removesuffix("kustomization.yaml")
        found = [lines for names, lines in objects if names[-1].startswith(beside)]
    else:
        found = [lines for names, lines in objects if path.lower() in map(str.lower, names)]
    if not found:
        fix = "write Kind/namespace/name, Kind/name for cluster scope, or a file's path"
        fix = suggest(subject, (names[0] for names, _ in objects), fix)
        cause = f"'{subject}' is neither a rendered object nor a file that render reads or writes"
        raise refusal(None, Code.UNKNOWN_REFERENCE, cause, fix)
    return "\n\n".join("\n".join(lines) for lines in found)
