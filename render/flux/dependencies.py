"""Which of an applier's dependencies come from another repository."""

from render.kube.marks import FOREIGN_DEPENDENCIES
from render.kube.objects import Body, ObjectId, annotations


def is_declared_foreign(named: ObjectId, dependant: Body) -> bool:
    """Tell whether the dependant's annotation lists that dependency as someone else's."""
    listed = str(annotations(dependant).get(FOREIGN_DEPENDENCIES)).split(",")
    return f"{named.namespace}/{named.name}" in map(str.strip, listed)
