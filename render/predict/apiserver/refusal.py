"""The API server's answer to an object that it does not accept."""

from typing import NamedTuple

from render.kube.objects import ObjectId


class Refusal(NamedTuple):
    """Why the API server refuses a dry run."""

    reason: str
    fix: str
    """One action, as a clause."""
    invalid: bool = True
    """Status 422, which force answers by deleting the object."""
    sure: bool = True
    """False where it depends on something that Git does not show."""
    missing: ObjectId | None = None
    """The deleted Namespace or CRD that the object needs."""
    advice: str = ""
    """How to get the change all the same, as sentences that name no object."""
