"""The three ways in which a download fails. No message holds a login, or what a server wrote."""

from render import limits


class FetchError(Exception):
    """Asking again would give the same answer, as with a missing login."""


class TransientError(FetchError):
    """Asking again may work, as after a timeout, HTTP 429 or 5xx, or a body that is cut off."""

    def __init__(self, cause: str, wait_seconds: float = 0) -> None:
        super().__init__(cause)
        self.wait_seconds = wait_seconds
        """How long the server has asked us to wait."""


class NoSuchVersionError(FetchError):
    """The repository can be read, and has nothing that Flux would take."""


def too_large(most: int) -> FetchError:
    return FetchError(f"it is larger than the limit of {most // limits.MIB} MiB")
