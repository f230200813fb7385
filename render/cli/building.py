"""What `render build` does. It imports no typer, so that a plain call can start without it."""

import sys
from collections.abc import Mapping

from render.cli import transaction
from render.cli.boundary import CHECK_FAILED, OK, say
from render.cli.estates import open_folder, rendered
from render.cli.processes import on_every_core
from render.cli.staleness import Staleness, compare_with_disk
from render.kube.text import plural, printable
from render.manifests.tree import Tree

_SHOWN = 12


def build(directory: str, exit_code: bool = False, verbose: bool = False) -> int:
    folder = open_folder(directory)
    with transaction.locked(folder.root):
        finish_interrupted(folder.root)
        tree = rendered(folder)
        stale = write_tree(folder.root, tree)
    say(_summary(tree, stale))
    for cluster, needs in sorted(tree.needs.items()):
        if needs:
            say(f"\nCluster {cluster} must provide:")
        for heading in sorted({heading for heading, _ in needs}, key=str.lower):
            things = sorted(what for under, what in needs if under == heading)
            if len(things) > _SHOWN and not verbose:
                things[_SHOWN:] = [f"and {len(things) - _SHOWN:,} more (--verbose lists them)"]
            say(f"  {heading}: {', '.join(things)}")
    if exit_code and stale:
        say("\nrendered/ has changed. Review it, and add it to the commit: git add rendered")
        return CHECK_FAILED
    return OK


def check(directory: str) -> int:
    folder = open_folder(directory)
    with transaction.locked(folder.root):
        if transaction.is_interrupted(folder.root):
            say("rendered/ is stale: a run was interrupted. Finish it with: render build")
            return CHECK_FAILED
        stale = compare_with_disk(folder.root, rendered(folder).files, on_every_core)
    if not stale:
        say("rendered/ is up to date.")
        return OK
    print(printable("\n".join(stale.lines())), flush=True)
    say(f"rendered/ is stale in {plural(len(stale.lines()), 'file')}. Run: render build")
    return CHECK_FAILED


def print_objects(directory: str) -> int:
    files = rendered(open_folder(directory)).files
    documents = (data for path, data in files.items() if not path.endswith("/kustomization.yaml"))
    sys.stdout.write(b"---\n".join(documents).decode())
    return OK


def finish_interrupted(root: str) -> None:
    if transaction.recover(root):
        say("Finished the changes of a run that was interrupted.")


def write_tree(root: str, tree: Tree, along: Mapping[str, bytes | None] | None = None) -> Staleness:
    """Bring rendered/ up to date, in one transaction with the changes `along`."""
    stale = compare_with_disk(root, tree.files, on_every_core)
    stale.refuse_foreign()
    writes = {path: tree.files[path] for path in (*stale.missing, *stale.changed)}
    writes |= {path: data for path, data in (along or {}).items() if data is not None}
    removals = [*stale.surplus, *(path for path, data in (along or {}).items() if data is None)]
    transaction.commit(root, writes, removals)
    return stale


def _summary(tree: Tree, stale: Staleness) -> str:
    keys = [resolved.placement.key for resolved in tree.placements]
    projects, environments = {key[1] for key in keys}, {key[0] for key in keys}
    written = len(stale.missing) + len(stale.changed)
    return (
        f"Rendered {plural(len(projects), 'Project')} "
        f"in {plural(len(environments), 'environment')}: "
        f"{plural(written, 'file')} written, {len(stale.surplus):,} removed, "
        f"{len(tree.files) - written:,} unchanged."
    )
