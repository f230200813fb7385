"""An estate's files. Paths are posix, relative to the estate, and stay in it."""

import posixpath
from collections.abc import Mapping

from render import limits
from render.diagnostics import Code, InputError, Position, refusal
from render.files.paths import join
from render.files.snapshot import FileType, Snapshot


def join_inside(folder: str, written: str) -> str | None:
    """Make a spec's path relative to the estate; None if it leads out of it."""
    written = written.replace("\\", "/")
    path = posixpath.normpath(posixpath.join(folder, written))
    leaves = written.startswith(("/", "~")) or written[1:2] == ":" or path.split("/")[0] == ".."
    return None if leaves or "\0" in path or ".git" in path.lower().split("/") else path


def is_litter(path: str) -> bool:
    """Say whether an editor or a file manager has left a file behind."""
    name = posixpath.basename(path)
    return name.startswith(("._", ".#")) or name in (".DS_Store", "Thumbs.db", "desktop.ini")


def canonical(data: bytes) -> bytes:
    """Give text LF line ends and no byte order mark, as on any checkout. Other bytes stay."""
    if b"\r\n" not in data and not data.startswith(b"\xef\xbb\xbf"):
        return data
    text = as_text(data)
    if text is None:
        return data
    *lines, last = text.lstrip("\ufeff").split("\n")
    return "\n".join([*(line.rstrip("\r") for line in lines), last]).encode()


def as_text(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


class EstateFiles:
    """The estate in a snapshot's folder `root`. A link is followed while it stays inside."""

    def __init__(
        self, snapshot: Snapshot, root: str = "", changes: Mapping[str, bytes | None] | None = None
    ) -> None:
        self.snapshot = snapshot
        self.root = root
        self._changes = changes or {}

    def with_changes(self, changes: Mapping[str, bytes | None]) -> "EstateFiles":
        """Give the estate as it is once some files are written, or with None removed."""
        return EstateFiles(self.snapshot, self.root, changes)

    def under(self, folder: str) -> list[str]:
        """List every file below `folder`, sorted. Raises InputError."""
        found = {path for path in self._changes if path.startswith(f"{folder}/")}
        unvisited, visited = [folder], set()
        while unvisited:
            current = unvisited.pop()
            try:
                real = self._follow(current)
                children = self.snapshot.children(join(self.root, real))
            except OSError as error:
                raise _unreadable(current, error) from None
            if real in visited:
                fix = "remove the symbolic link"
                raise refusal(Position(current), Code.DUPLICATE, "a folder is reached twice", fix)
            visited.add(real)
            for name, file_type in children.items():
                path = f"{current}/{name}"
                if file_type is FileType.FOLDER or (
                    file_type is FileType.LINK and self._leads_to_folder(join(real, name))
                ):
                    unvisited.append(path)
                else:
                    found.add(path)
        return sorted(path for path in found if self._changes.get(path, b"") is not None)

    def read(self, path: str) -> bytes | None:
        """Read a file; None if there is none. Raises InputError."""
        if path in self._changes:
            return self._changes[path]
        try:
            is_plain = self._type_of(path) is FileType.FILE
            data = self.snapshot.read(join(self.root, path if is_plain else self._follow(path)))
        except FileNotFoundError:
            return None
        except OSError as error:
            raise _unreadable(path, error) from None
        if len(data) > limits.SPEC_BYTES:
            cause = f"the file is larger than {limits.SPEC_BYTES // limits.MIB} MiB"
            raise refusal(Position(path), Code.TOO_LARGE, cause, "split it")
        return data

    def _type_of(self, path: str) -> FileType | None:
        return self.snapshot.type_of(join(self.root, path))

    def _follow(self, path: str, followed: frozenset[str] = frozenset()) -> str:
        """Resolve the links in a path, unless they run in a circle."""
        real = ""
        for name in path.split("/"):
            real = join(real, name)
            if self._type_of(real) is FileType.LINK and real not in followed:
                written = self.snapshot.link_target(join(self.root, real))
                if (target := join_inside(posixpath.dirname(real), written)) is None:
                    cause, fix = "a symbolic link leads out of the estate", "copy its target in"
                    raise refusal(Position(real), Code.OUTSIDE_ESTATE, cause, fix)
                real = "" if target == "." else self._follow(target, followed | {real})
        return real

    def _leads_to_folder(self, link: str) -> bool:
        try:
            return self._type_of(self._follow(link)) is FileType.FOLDER
        except InputError:  # a link to a file outside is refused only if it is read
            return self.snapshot.link_target(join(self.root, link)).endswith("/")


def _unreadable(path: str, error: OSError) -> InputError:
    cause = f"cannot be read: {error.strerror}"
    return refusal(Position(path), Code.UNREADABLE, cause, "check its name and its permissions")
