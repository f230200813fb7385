"""Change an estate's files all together or not at all.

New files are first written to a staging folder. A journal there then commits the change, which is
carried out by renames alone. An error undoes them; after a kill, the next run finishes them.
"""

import contextlib
import errno
import json
import os
import sys
from collections.abc import Collection, Iterator, Mapping

from render.cli.processes import on_every_core
from render.estate.files import join_inside
from render.kube.diagnostics import Code, InputError, Position, refusal

STAGING = ".render-staging"

_JOURNAL = "journal"
_AREAS = ("pins", "rendered")
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)


@contextlib.contextmanager
def locked(root: str) -> Iterator[None]:
    """One run at a time in an estate. The system frees the lock when its holder dies."""
    if sys.platform == "win32":
        import msvcrt
        import tempfile

        from render.kube.digest import sha256

        name = sha256(os.fsencode(os.path.normcase(root)))[:16]
        with open(os.path.join(tempfile.gettempdir(), f"render-{name}.lock"), "ab") as file:
            while True:
                try:
                    msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
                    break
                except OSError as error:
                    if error.errno != errno.EDEADLOCK:  # it gives up after ten seconds
                        raise
            yield
    else:
        import fcntl

        folder = os.open(root, os.O_RDONLY)
        try:
            with contextlib.suppress(OSError):  # some network file systems have no locks
                fcntl.flock(folder, fcntl.LOCK_EX)
            yield
        finally:
            os.close(folder)


def is_interrupted(root: str) -> bool:
    return os.path.isfile(os.path.join(root, STAGING, _JOURNAL))


def recover(root: str) -> bool:
    """Finish a committed change, or clear away an uncommitted one. True if one was finished."""
    staging = os.path.join(root, STAGING)
    if not os.path.lexists(staging):
        return False
    _refuse_links(root, [f"{STAGING}/{_JOURNAL}", f"{STAGING}/new", f"{STAGING}/old"])
    committed = is_interrupted(root)
    try:
        if committed:
            _carry_out(root, _read_journal(root), [])
        _clear(staging)
    except OSError as error:
        raise _unwritable(root, error) from None
    return committed


def commit(root: str, writes: Mapping[str, bytes], removals: Collection[str]) -> None:
    """Paths lie under rendered/ or pins/. Raises InputError, having changed nothing."""
    if not writes and not removals:
        return
    staging = os.path.join(root, STAGING)
    renames: list[tuple[str, str]] = []
    try:
        _stage(staging, writes, removals)
        _carry_out(root, removals, renames)
    except BaseException as error:
        # If undoing fails too, the journal stays, and the next run finishes the change instead.
        with contextlib.suppress(OSError):
            for source, target in reversed(renames):
                os.makedirs(os.path.dirname(source), exist_ok=True)
                os.rename(target, source)
            _clear(staging)
        if isinstance(error, OSError):
            raise _unwritable(root, error) from None
        raise
    with contextlib.suppress(OSError):
        _clear(staging)


def _stage(staging: str, writes: Mapping[str, bytes], removals: Collection[str]) -> None:
    os.mkdir(staging)
    _write(os.path.join(staging, ".gitignore"), b"*\n")
    os.mkdir(os.path.join(staging, "new"))
    folders: dict[str, list[str]] = {}
    for path in writes:
        folders.setdefault(path.rpartition("/")[0], []).append(path)

    def writing(folder: str) -> None:
        os.makedirs(f"{staging}/new/{folder}", exist_ok=True)
        for path in folders[folder]:
            _write(f"{staging}/new/{path}", writes[path])

    on_every_core(writing, list(folders))
    _write(os.path.join(staging, "draft"), json.dumps(list(removals)).encode())
    os.rename(os.path.join(staging, "draft"), os.path.join(staging, _JOURNAL))


def _write(path: str, data: bytes) -> None:
    file = os.open(path, _CREATE, 0o666)
    try:
        while data:
            data = data[os.write(file, data) :]
    finally:
        os.close(file)


def _read_journal(root: str) -> list[str]:
    """It may have come with a checkout, so it is trusted no more than a spec."""
    with open(os.path.join(root, STAGING, _JOURNAL), "rb") as file:
        try:
            paths = json.load(file)
        except (ValueError, RecursionError):
            paths = None
    if isinstance(paths, list) and all(
        isinstance(path, str) and join_inside("", path) == path and path.split("/")[0] in _AREAS
        for path in paths
    ):
        return paths
    cause = "an interrupted run's journal is damaged"
    raise refusal(Position(STAGING), Code.UNWRITABLE, cause, f"delete {STAGING}, and run again")


def _carry_out(root: str, removals: Collection[str], renames: list[tuple[str, str]]) -> None:
    """Safe to repeat from any point: what is done is no longer there to do."""
    staging = os.path.join(root, STAGING)
    os.makedirs(os.path.join(staging, "old"), exist_ok=True)
    spare_names = iter(range(len(os.listdir(os.path.join(staging, "old"))), sys.maxsize))

    def rename(source: str, target: str) -> None:
        os.rename(source, target)
        renames.append((source, target))

    def put_aside(path: str) -> None:
        rename(path, os.path.join(staging, "old", str(next(spare_names))))

    def move_in(path: str) -> None:
        source, target = os.path.join(staging, "new", path), os.path.join(root, path)
        if os.path.islink(source) or os.path.islink(target):
            raise link_refused(path)
        if os.path.isdir(source) and os.path.isdir(target):
            for name in os.listdir(source):
                move_in(f"{path}/{name}")
        elif os.path.lexists(source):
            if os.path.isfile(source) and os.path.isfile(target):
                put_aside(target)
            rename(source, target)

    _refuse_links(root, {path.rpartition("/")[0] for path in removals})
    for path in removals:
        if os.path.isfile(os.path.join(root, path)):
            put_aside(os.path.join(root, path))
        with contextlib.suppress(OSError):
            while path := path.rpartition("/")[0]:
                os.rmdir(os.path.join(root, path))
    for area in _AREAS:
        move_in(area)


def _clear(staging: str) -> None:
    """The journal goes first, so that a half-cleared folder is never taken for a change."""
    with contextlib.suppress(FileNotFoundError):
        os.unlink(os.path.join(staging, _JOURNAL))
    for folder, folders, files in os.walk(staging, topdown=False):
        for name in (*files, *(f for f in folders if os.path.islink(os.path.join(folder, f)))):
            os.unlink(os.path.join(folder, name))
        os.rmdir(folder)


def _refuse_links(root: str, paths: Collection[str]) -> None:
    for path in paths:
        place = os.path.normpath(os.path.join(root, path))
        if os.path.normcase(os.path.realpath(place)) != os.path.normcase(place):
            raise link_refused(path)


def link_refused(path: str) -> InputError:
    cause = "a symbolic link stands where render writes, and Flux drops links"
    return refusal(Position(path), Code.OUTSIDE_ESTATE, cause, "remove the link")


def _unwritable(root: str, error: OSError) -> InputError:
    names = [os.path.relpath(name, root) for name in (error.filename, error.filename2) if name]
    name = next((name for name in names if not name.startswith(STAGING)), ".")
    at = Position(name.replace(os.sep, "/"))
    fix = "free some space" if error.errno == errno.ENOSPC else "check the folder's permissions"
    cause = f"cannot write: {error.strerror}; no file was changed"
    return refusal(at, Code.UNWRITABLE, cause, f"{fix}, and run again")
