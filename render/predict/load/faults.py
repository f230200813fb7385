"""The two ways in which a build gives no objects."""

from render.kube.diagnostics import InputError, Position


class BuildError(Exception):
    """Flux's build fails. The cause never quotes a file's content."""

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
    """Flux may well build it, but from something that cannot be seen here."""
