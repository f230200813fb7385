"""Warn of previews that would outlive their file, or take more than their own along."""

from collections.abc import Collection, Iterable, Sequence

from render.diagnostics import Code, Problems
from render.estate.environments import Environment
from render.estate.placement import Placement
from render.estate.resolve import Resolved
from render.kube import kinds
from render.manifests.item import Item


def warn_of_last_previews(
    environments: Collection[Environment], placements: Sequence[Resolved], problems: Problems
) -> None:
    """Warn of a cluster with nothing but previews: it loses its folder with the last one."""
    lasting = {each.cluster for each, _ in placements if not each.environment.is_preview}
    lasting.update(*(each.clusters for each in environments if each.projects == []))
    for placement, _ in placements:
        cluster = placement.cluster
        if cluster not in lasting:
            cause = (
                f"cluster '{cluster}' holds only previews, and Flux will not delete the last one"
            )
            fix = f"keep its folder with an environment {{cluster: {cluster}, projects: []}}"
            problems.warn(placement.environment.at("name"), Code.CONFLICT, cause, fix)


def warn_of_copied_releases(
    placement: Placement, items: Iterable[Item], problems: Problems
) -> None:
    """Ask whether a release is an operator. Uninstalling a copy of one may delete its CRDs."""
    if not placement.environment.ephemeral or placement.project.shared is not None:
        return
    if release := next((item for item in items if item.kind == kinds.HELM_RELEASE), None):
        cause = (
            f"each preview installs the release '{release.id.name}' again, and uninstalls it "
            "when it closes, with any CRDs that its chart has"
        )
        fix = (
            f"give '{placement.project.name}' 'shared: true' to run it once on a cluster, "
            "or 'shared: false' if each preview is to have its own"
        )
        problems.warn(release.origin(), Code.CONFLICT, cause, fix)
