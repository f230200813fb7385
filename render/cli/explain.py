"""`render explain`: where an object comes from, or what a file reaches."""

import os
from typing import Annotated

import typer

from render.cli.options import DirectoryOption
from render.kube.diagnostics import Code, refusal, suggest
from render.kube.text import printable


def command(
    subject: Annotated[
        str,
        typer.Argument(metavar="ID|FILE", help="[CLUSTER:]Kind/namespace/name, or a file's path."),
    ],
    directory: DirectoryOption = ".",
) -> None:
    """Show where an object's marks come from, or what a file reaches.

    \b
    Examples:
      render explain PersistentVolumeClaim/notes/uploads
      render explain tiers/quota.yaml.j2
    """
    from render.cli.estates import data_kinds, open_folder, rendered
    from render.manifests.explain import explain_file, explain_objects

    folder = open_folder(directory)
    tree = rendered(folder)
    places = (os.path.join(folder.root, subject), subject)
    file = next((os.path.realpath(place) for place in places if os.path.isfile(place)), None)
    path = os.path.relpath(file, folder.root).replace(os.sep, "/") if file else subject
    if file and not path.startswith("rendered/"):
        lines = [f"  {line}" for line in explain_file(tree, path) or ["no Project"]]
        print(printable("\n".join([f"{path} reaches", *lines])))
        return
    objects = list(explain_objects(tree, data_kinds(folder)))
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
    print(printable("\n\n".join("\n".join(lines) for lines in found)))
