"""Change an estate's files all together or not at all.

New files and a journal are written to a staging folder, and the change is then made by renames
alone. What was renamed is read from the disk, so one undo serves an error and the run after a kill.
"""

import contextlib
import errno
import json
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import filelock

from render.diagnostics import Code, InputError, Position, refusal
from render.digest import sha256
from render.estate.files import join_inside
from render.files.paths import join
from render.layout import STAGING, WRITTEN
from render.parallel import parallel_map

_JOURNAL, _NEW, _OLD = (f"{STAGING}/{name}" for name in ("journal", "new", "old"))


class _Journal(NamedTuple):
    written: Mapping[str, str | None]
    """Each new file's stamp. A rename keeps it; Git and editors do not."""
    replaced: Mapping[str, str | None]
    """Each old file's. They move to the staging folder, each under its number here."""


@contextlib.contextmanager
def locked(root: Path) -> Iterator[None]:
    """Allow one run at a time in an estate. The system frees the lock when its holder dies."""
    if os.name == "nt":  # which opens no folder
        name = f"render-{sha256(os.fsencode(os.path.normcase(root)))[:16]}.lock"
        file = os.open(Path(tempfile.gettempdir(), name), os.O_RDWR | os.O_CREAT)
    else:
        file = os.open(root, os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):  # some network file systems have no locks
            filelock.lock_descriptor(file)
        yield
    finally:
        os.close(file)


def is_interrupted(root: Path) -> bool:
    return (root / _JOURNAL).is_file()


def recover(root: Path, *, anywhere: bool = False) -> bool:
    """Undo a change that was left half made, and clear its staging. True if there was one.

    With `anywhere`, it may have changed other files than those that `render build` writes.
    """
    if not os.path.lexists(root / STAGING):
        return False
    refuse_links(root, [_JOURNAL, _NEW, _OLD])
    try:
        journal = _read_journal(root, anywhere) if is_interrupted(root) else None
        is_half_made = journal is not None and not _is_made(root, journal)
        if journal and is_half_made:
            _undo(root, journal)
        _clear(root)
    except OSError as error:
        raise _unwritable(root, error) from None
    return is_half_made


def write_all(root: Path, changes: Mapping[str, bytes | None]) -> None:
    """Write files, and remove those given as None. Raises InputError, having changed nothing."""
    if not changes:
        return
    try:
        journal = _stage(root, changes)
        for number, path in enumerate(journal.replaced):
            if (root / path).is_file():  # on macOS, two spellings may name one file
                os.renames(root / path, root / _OLD / str(number))
        for area in sorted({path.partition("/")[0] for path in journal.written}):
            _move_in(root, area)
    except BaseException as error:
        with contextlib.suppress(InputError):  # then the journal stays, for the next run
            recover(root, anywhere=True)
        if isinstance(error, OSError):
            raise _unwritable(root, error) from None
        raise
    with contextlib.suppress(OSError):
        _clear(root)


def _stage(root: Path, changes: Mapping[str, bytes | None]) -> _Journal:
    folders: dict[str, dict[str, bytes | None]] = {}
    for path, data in changes.items():
        folders.setdefault(path.rpartition("/")[0], {})[path] = data
    refuse_links(root, folders)
    os.makedirs(root / _OLD)
    (root / STAGING / ".gitignore").write_bytes(b"*\n")
    old, new = f"{root}/", f"{root}/{_NEW}/"

    def writing(folder: str) -> _Journal:
        files = {path: data for path, data in folders[folder].items() if data is not None}
        if files:
            os.makedirs(new + folder, exist_ok=True)
        for path, data in files.items():
            _write_new_file(new + path, data)
            if path.partition("/")[0] not in WRITTEN and _is_plain_file(old + path):
                shutil.copymode(old + path, new + path)
        may_exist = folders[folder] if os.path.isdir(old + folder) else ()
        return _Journal(
            {path: _stamp(new + path) for path in files},
            {path: _stamp(old + path) for path in may_exist if _is_plain_file(old + path)},
        )

    parts = parallel_map(writing, [*folders])
    journal = _Journal(
        {path: stamp for part in parts for path, stamp in part.written.items()},
        {path: stamp for part in parts for path, stamp in part.replaced.items()},
    )
    (root / STAGING / "draft").write_text(json.dumps(journal._asdict()))
    os.rename(root / STAGING / "draft", root / _JOURNAL)
    return journal


def _write_new_file(path: str, data: bytes) -> None:
    """Write without a buffer, whose system calls count over thousands of small files."""
    with open(path, "wb", buffering=0) as file:
        while data:
            data = data[file.write(data) :]


def _move_in(root: Path, path: str) -> None:
    """Move staged files into place. A folder that is new moves as a whole."""
    source, target = root / _NEW / path, root / path
    if not source.exists():
        return
    if target.is_symlink():
        raise _link_refused(path)
    if source.is_dir() and target.is_dir():
        for name in sorted(os.listdir(source)):
            _move_in(root, f"{path}/{name}")
    else:
        os.rename(source, target)


def _is_made(root: Path, journal: _Journal) -> bool:
    if journal.written:  # which move last
        return not any((root / _NEW / path).exists() for path in journal.written)
    return len(os.listdir(root / _OLD)) == len(journal.replaced)


def _undo(root: Path, journal: _Journal) -> None:
    """Put the old files back, but leave what Git has changed since. This is safe to repeat."""
    stamps = {path: _stamp(root / path) for path in (*journal.written, *journal.replaced)}
    known = {None, *journal.written.values(), *journal.replaced.values()}
    # Where Git has been at work, a file that is missing may be meant to be.
    taken_over = {path.partition("/")[0] for path, stamp in stamps.items() if stamp not in known}
    for path, stamp in journal.written.items():
        if stamps[path] == stamp and not (root / _NEW / path).exists():
            os.renames(root / path, root / _NEW / path)
    for number, path in enumerate(journal.replaced):
        is_gap = path.partition("/")[0] not in taken_over and not os.path.lexists(root / path)
        kept = root / _OLD / str(number)
        if is_gap and kept.is_file():
            os.makedirs((root / path).parent, exist_ok=True)
            os.rename(kept, root / path)


def _is_plain_file(file: str) -> bool:
    return os.path.isfile(file) and not os.path.islink(file)


def _stamp(file: Path | str) -> str | None:
    try:
        status = os.lstat(file)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return f"{status.st_mtime_ns} {status.st_size}"


def _read_journal(root: Path, anywhere: bool) -> _Journal:
    """Read and check it. It may have come with a checkout, so it is trusted like a spec."""
    with contextlib.suppress(ValueError, TypeError, AttributeError, RecursionError):
        journal = _Journal(**json.loads((root / _JOURNAL).read_bytes()))
        paths = [*journal.written.keys(), *journal.replaced.keys()]
        areas = {path.partition("/")[0] for path in paths}
        is_allowed = STAGING not in areas if anywhere else areas <= {*WRITTEN}
        if is_allowed and all(join_inside("", path) == path for path in paths):
            folders = {path.rpartition("/")[0] for path in paths}
            kept = [f"{_OLD}/{number}" for number in range(len(journal.replaced))]
            refuse_links(root, [*folders, *(f"{_NEW}/{folder}" for folder in folders), *kept])
            return journal
    cause, fix = "an interrupted run's journal is damaged", f"delete {STAGING}, and run again"
    if not anywhere:
        cause += ", or is that of an import"
        fix = f"if `render import` was interrupted, run it again; else {fix}"
    raise refusal(Position(STAGING), Code.UNWRITABLE, cause, fix)


def _clear(root: Path) -> None:
    """Remove the journal first, so that a half-cleared folder is never taken for a change."""
    (root / _JOURNAL).unlink(missing_ok=True)
    shutil.rmtree(root / STAGING)


def refuse_links(root: Path, paths: Collection[str]) -> None:
    """Raise InputError if one of the paths is a link, or leads through one."""
    is_link = cache(lambda step: os.path.islink(f"{root}/{step}"))
    for path in paths:
        if any(is_link(step) for step in accumulate(path.split("/"), join)):
            raise _link_refused(path)


def _link_refused(path: str) -> InputError:
    cause = "there is a symbolic link where render writes, and Flux drops links"
    return refusal(Position(path), Code.OUTSIDE_ESTATE, cause, "remove the link")


def _unwritable(root: Path, error: OSError) -> InputError:
    names = [os.path.relpath(name, root) for name in (error.filename, error.filename2) if name]
    name = next((name for name in names if not name.startswith(STAGING)), ".")
    at = Position(name.replace(os.sep, "/"))
    fix = "free some space" if error.errno == errno.ENOSPC else "check the folder's permissions"
    cause = f"cannot write: {error.strerror}; no file was changed"
    return refusal(at, Code.UNWRITABLE, cause, f"{fix}, and run again")
