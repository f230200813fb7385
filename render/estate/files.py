"""Where an estate's bytes come from. Paths are posix, relative to the estate, and stay in it."""

import os
import posixpath
import stat
from collections.abc import Callable, Collection, Mapping
from typing import Protocol

from render.kube import limits
from render.kube.diagnostics import Code, InputError, Position, refusal


class Files(Protocol):
    def under(self, folder: str) -> list[str]:
        """Every file below `folder`, sorted."""

    def read(self, path: str) -> bytes | None:
        """None if there is no such file. Raises InputError."""


def join_inside(folder: str, written: str) -> str | None:
    """A path from a spec, relative to the estate; None if it leads out of it."""
    written = written.replace("\\", "/")
    path = posixpath.normpath(posixpath.join(folder, written))
    leaves = written.startswith(("/", "~")) or written[1:2] == ":" or path.split("/")[0] == ".."
    return None if leaves or "\0" in path or ".git" in path.lower().split("/") else path


def is_litter(path: str) -> bool:
    """What editors and file managers leave behind."""
    name = posixpath.basename(path)
    return name.startswith(("._", ".#")) or name in (".DS_Store", "Thumbs.db", "desktop.ini")


def canonical(data: bytes) -> bytes:
    """Text as on any checkout: LF line ends, no byte order mark. Other bytes as they are."""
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


class Folder:
    """An estate on disk. A symbolic link is followed only while it stays inside."""

    def __init__(self, root: str) -> None:
        self.root = os.path.realpath(root)
        self._real_folders = {"": self.root}

    def under(self, folder: str) -> list[str]:
        found: list[str] = []
        unvisited, visited = [folder], set()
        while unvisited:
            current = unvisited.pop()
            real = self._real_folder(current)
            if real in visited:
                fix = "remove the symbolic link"
                raise refusal(Position(current), Code.DUPLICATE, "a folder is reached twice", fix)
            visited.add(real)
            try:
                with os.scandir(real) as entries:
                    for entry in entries:
                        (unvisited if entry.is_dir() else found).append(f"{current}/{entry.name}")
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                raise _unreadable(current, error) from None
        return sorted(found)

    def read(self, path: str) -> bytes | None:
        folder, _, name = path.rpartition("/")
        real = self._real_folder(folder) + os.sep + name
        try:
            status = os.lstat(real)
            if stat.S_ISLNK(status.st_mode):
                real = self._resolve(real, path)
                status = os.stat(real)
            if not stat.S_ISREG(status.st_mode):
                return None
            _limit_size(path, status.st_size)
            with open(real, "rb", buffering=0) as file:
                return file.read()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise _unreadable(path, error) from None

    def _real_folder(self, folder: str) -> str:
        if folder not in self._real_folders:
            parent, _, name = folder.rpartition("/")
            real = self._real_folder(parent) + os.sep + name
            # Windows has junctions, which islink does not see.
            may_lead_away = os.name == "nt" or os.path.islink(real)
            self._real_folders[folder] = self._resolve(real, folder) if may_lead_away else real
        return self._real_folders[folder]

    def _resolve(self, link: str, path: str) -> str:
        real = os.path.realpath(link)
        inside = os.path.join(self.root, "")
        if not (real + os.sep).startswith(inside) or ".git" in real[len(inside) :].split(os.sep):
            cause = "a symbolic link leads out of the estate"
            raise refusal(Position(path), Code.OUTSIDE_ESTATE, cause, "copy its target in")
        return real


class Listing:
    """An estate among files that something else lists and reads, such as a Git revision."""

    def __init__(self, paths: Collection[str], read: Callable[[str], bytes]) -> None:
        self._paths = paths
        self._read = read

    def under(self, folder: str) -> list[str]:
        return sorted(path for path in self._paths if path.startswith(folder + "/"))

    def read(self, path: str) -> bytes | None:
        if path not in self._paths:
            return None
        data = self._read(path)
        _limit_size(path, len(data))
        return data


class Overlay:
    """An estate as it would be after some files are written, or with None removed."""

    def __init__(self, below: Files, changes: Mapping[str, bytes | None]) -> None:
        self._below = below
        self._changes = changes

    def under(self, folder: str) -> list[str]:
        paths = {*self._below.under(folder)}
        paths.update(path for path in self._changes if path.startswith(folder + "/"))
        return sorted(path for path in paths if self._changes.get(path, b"") is not None)

    def read(self, path: str) -> bytes | None:
        return self._changes[path] if path in self._changes else self._below.read(path)


def _limit_size(path: str, size: int) -> None:
    if size > limits.SPEC_BYTES:
        cause = f"the file is larger than {limits.SPEC_BYTES // limits.MIB} MiB"
        raise refusal(Position(path), Code.TOO_LARGE, cause, "split it")


def _unreadable(path: str, error: OSError) -> InputError:
    cause = f"cannot be read: {error.strerror}"
    return refusal(Position(path), Code.UNREADABLE, cause, "check its name and its permissions")
