"""What Flux can see and a run cannot. `findings/unread.py` reports it."""

from enum import Enum, auto
from typing import NamedTuple

from render.kube.objects import ObjectId


class Obstacle(Enum):
    """Why something was not read. Code tests this, and never the sentence beside it."""

    CHART_NOT_AT_HAND = auto()
    """A published chart is neither in `--charts` nor in the cache."""
    SOURCE_NOT_AT_HAND = auto()
    """A source is another repository or branch, or the tree does not define it."""
    FETCH_REFUSED = auto()
    """`--fetch` asked, or may not ask, and asking again would give the same answer."""
    FETCH_FAILED = auto()
    """A passing fault outlasted the retries. Where that matters, there is no verdict."""
    NO_HELM = auto()
    REMOTE_FILES = auto()
    """A remote base, a submodule, or an included repository."""
    SOURCE_MOVES = auto()
    """A source is pointed elsewhere, and the files at hand stand in for both sides."""
    ENCRYPTED = auto()
    UNKNOWN_VARIABLE = auto()
    ONLY_ON_CLUSTER = auto()
    """Values or inputs that Git does not show."""
    UNKNOWN_API = auto()
    """A chart asks for an API that nothing at hand defines."""
    CHART_FAILS = auto()
    """It fails here, although it may well work on the cluster."""
    SKIPPED_BY_FLUX = auto()
    """Flux itself leaves out a part of a file, which its author hardly meant."""
    UNSUPPORTED = auto()
    """A feature that is not modelled, or input past a limit."""


class Unread(NamedTuple):
    """A whole build, or a part of one, that could not be seen."""

    obstacle: Obstacle
    reason: str
    """A clause about the applier, as in "its path holds a variable"."""
    subject: ObjectId | None = None
    """The one object that it affects; None for the applier as a whole."""
    hides_objects: bool = False
    """Whether objects may be missing from the build, as with a remote base."""
    variable: str = ""
    """What a message calls the variable whose value is not known."""
    conditional: ObjectId | None = None
    """An object that is not in the build, and that the cluster may have all the same."""
    fingerprint: str = ""
    """A digest of all by which an edit could reach the unseen part. Empty if any edit could."""
