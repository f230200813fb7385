"""The two ways in which a source or a builder gives up on one applier. The run goes on."""

from render.diagnostics import Code, InputError, Position, refusal
from render.predict.unread import Obstacle, Unread


class BuildError(Exception):
    """Flux fails too, so the build is Failed. The cause never quotes a file's content."""

    def __init__(self, cause: str, at: Position | None = None, code: Code | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.at = at
        self.code = code
        """The reader's, if a file could not be read."""

    @classmethod
    def reading(cls, error: InputError) -> "BuildError":
        first = error.diagnostics[0]
        place = f"{first.at.file}: " if first.at else ""
        return cls(f"{place}{first.cause} ({first.fix})", first.at, first.code)


class OpaqueError(Exception):
    """Flux may well succeed, with something that cannot be seen here, so the build is Opaque."""

    def __init__(self, obstacle: Obstacle, reason: str) -> None:
        super().__init__(obstacle, reason)
        self.unread = Unread(obstacle, reason, hides_objects=True)

    def __str__(self) -> str:
        return self.unread.reason


class MissingVersionError(OpaqueError):
    """A repository says that it has no such version. A change that asks for it stops Flux.

    One that the base already asks for may have been withdrawn since Flux downloaded it.
    """

    def __init__(self, reason: str) -> None:
        super().__init__(Obstacle.FETCH_REFUSED, reason)


def no_download(unread: Unread, at: Position | None = None) -> InputError:
    """End the run with no verdict, because a download that it needs has failed."""
    fix = "run again later; if that host is never reachable from here, use --charts or --source"
    return refusal(at, Code.DOWNLOAD_FAILED, unread.reason, fix)
