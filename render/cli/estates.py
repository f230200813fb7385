"""Open an estate, on disk or within one side of a comparison, and render it."""

import os
import posixpath
from collections.abc import Callable, Collection, Mapping

from render.cli.processes import on_every_core
from render.estate.files import Files, Folder, Listing, join_inside
from render.kube.diagnostics import Code, Position, refusal
from render.kube.objects import GroupKind
from render.manifests.tree import Tree, render_tree

_SETTINGS = (".render-settings.yaml", ".render-settings.yml")


def open_folder(directory: str) -> Folder:
    if not os.path.isdir(directory):
        fix = "name the folder that holds projects/, or start one with: render init"
        raise refusal(Position(directory), Code.MISSING_FILE, "there is no such folder", fix)
    return Folder(directory)


def open_listing(
    paths: Collection[str], read: Callable[[str], bytes], root: str, links: Mapping[str, str]
) -> Listing:
    """The estate at `root`, with those of `links` followed that stay inside it."""
    prefix = f"{root}/" if root else ""
    places = {path[len(prefix) :]: path for path in paths if path.startswith(prefix)}
    inner = {link[len(prefix) :]: to for link, to in links.items() if link.startswith(prefix)}
    for _ in range(min(len(inner), 4)):  # a link may lead to a link
        for link, written in inner.items():
            target = join_inside(posixpath.dirname(link), written)
            if target and not f"{link}/".startswith(f"{target}/") and len(places) < 1_000_000:
                below = [path for path in places if f"{path}/".startswith(f"{target}/")]
                places |= {link + path[len(target) :]: places[path] for path in below}
    return Listing(places.keys(), lambda path: read(places[path]))


def rendered(files: Files) -> Tree:
    return render_tree(files, data_kinds(files), on_every_core)


def data_kinds(files: Files) -> Collection[GroupKind]:
    """The user's own kinds that hold data. The rules mark what the prediction would guard."""
    if not (found := {name: data for name in _SETTINGS if (data := files.read(name))}):
        return ()
    from render.predict import settings
    from render.predict.load import Side

    return settings.data_kinds(Side("estate", found))
