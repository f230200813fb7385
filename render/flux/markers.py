"""The labels and annotations that steer a controller, and those of kustomize-controller."""

import re
from typing import NamedTuple

from render.kube.objects import Body, annotations, labels, mapping_at

FLUX = "kustomize.toolkit.fluxcd.io/"


class Marker(NamedTuple):
    key: str
    value: str

    def on(self, body: Body) -> bool:
        """Mirrors ssa/utils.AnyInMetadata: label or annotation, the value in any case."""
        return self._is_among(annotations(body)) or (
            self._is_among(labels(body)) and not non_text_label(body)
        )

    def _is_among(self, entries: Body) -> bool:
        return str(entries.get(self.key)).lower() == self.value.lower()

    def __str__(self) -> str:
        return f"{self.key}: {self.value}"


class Marks(NamedTuple):
    """Those that one controller reads on the objects that it applies. It ignores all others."""

    prune: Marker
    force: Marker | None = None
    if_not_present: Marker | None = None
    exclusions: tuple[Marker, ...] = ()
    """With one of these, it neither writes nor deletes the object."""


PRUNE_DISABLED = Marker(FLUX + "prune", "disabled")
RECONCILE_DISABLED = Marker(FLUX + "reconcile", "disabled")
IF_NOT_PRESENT = Marker(FLUX + "ssa", "IfNotPresent")
SSA_IGNORE = Marker(FLUX + "ssa", "Ignore")
FORCE_ENABLED = Marker(FLUX + "force", "enabled")
KUSTOMIZE_MARKS = Marks(
    PRUNE_DISABLED, FORCE_ENABLED, IF_NOT_PRESENT, (RECONCILE_DISABLED, SSA_IGNORE)
)
_SPARING_KEY = re.compile(r"fluxcd.*/(prune|reconcile|ssa)$|^helm\.sh/resource-policy$")


def non_text_label(body: Body) -> str | None:
    """Name a label such as a bare `1`, for which Flux drops all of the object's labels."""
    return next((k for k, value in labels(body).items() if not isinstance(value, str | None)), None)


def is_excluded(body: Body) -> bool:
    """Tell whether kustomize-controller neither writes nor deletes the object."""
    return any(marker.on(body) for marker in KUSTOMIZE_MARKS.exclusions)


def is_spared(body: Body) -> bool:
    """Tell whether the object carries any mark that stops kustomize-controller from deleting it."""
    return PRUNE_DISABLED.on(body) or is_excluded(body)


def without_marks(body: Body) -> Body:
    """Strip an object of whatever stops a controller from deleting it."""
    metadata = dict(mapping_at(body, "metadata"))
    for field in metadata.keys() & {"labels", "annotations"}:
        entries = mapping_at(metadata, field).items()
        metadata[field] = {k: v for k, v in entries if not _SPARING_KEY.search(k)}
    return {**body, "metadata": metadata}
