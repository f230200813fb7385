"""Warn of a database whose files miss its claim."""

from collections.abc import Iterable

from render.diagnostics import Code, Problems
from render.kube import kinds
from render.kube.database_files import missed_claims
from render.manifests.item import Item


def warn_of_missed_claims(items: Iterable[Item], problems: Problems) -> None:
    """Warn of each: its claim is kept and backed up, and its data goes with each restart."""
    for item in items:
        if item.kind not in (kinds.DEPLOYMENT, kinds.STATEFUL_SET):
            continue
        for missed in missed_claims(item.body):
            cause = (
                f"{item.id.kind} '{item.id.name}' keeps its database in {missed.folder}, "
                "which is on none of its claims, so a restart loses the data"
            )
            fix = f"dump what it holds now, then mount the claim at {missed.mount_path}"
            if missed.variable:
                fix += f", or set {missed.variable} to another folder on the claim"
            problems.warn(item.origin(), Code.CONFLICT, cause, fix)
