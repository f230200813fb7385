"""The two ways in which a source or a builder gives up on one applier. The run goes on."""

from render.diagnostics import InputError, Position
from render.predict.unread import Obstacle, Unread


class BuildError(Exception):
    """Flux fails too, so the build is Failed. The cause never quotes a file's content."""

    def __init__(self, cause: str, at: Position | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.at = at

    @classmethod
    def reading(cls, error: InputError) -> "BuildError":
        first = error.diagnostics[0]
        place = f"{first.at.file}: " if first.at else ""
        return cls(f"{place}{first.cause} ({first.fix})", first.at)


class OpaqueError(Exception):
    """Flux may well succeed, with something that cannot be seen here, so the build is Opaque."""

    def __init__(self, obstacle: Obstacle, reason: str) -> None:
        super().__init__(obstacle, reason)
        self.unread = Unread(obstacle, reason, hides_objects=True)

    def __str__(self) -> str:
        return self.unread.reason
