"""A revision of another Git repository, through the user's own `git` and its credentials."""

import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from render import limits
from render.diagnostics import InputError
from render.files.commits import CommitSnapshot
from render.files.git import Repository, git_command, git_environment
from render.predict.sources.fetching.archives import packed
from render.predict.sources.fetching.hosts import FetchError
from render.predict.sources.fetching.references import GitRevision, Resolution
from render.predict.sources.fetching.web import too_large
from render.predict.sources.versions import highest_match

_SETTINGS = (
    "http.followRedirects=false",  # git cannot be told which hosts to follow
    "http.lowSpeedLimit=1",
    f"http.lowSpeedTime={limits.SILENCE_SECONDS}",
    "fetch.unpackLimit=1",  # one pack, whose size can be watched
    "maintenance.auto=false",
)
_COMMIT = re.compile("[0-9a-f]{40}")
_TAGS = "refs/tags/"


def resolve_revision(revision: GitRevision) -> Resolution:
    """Raises FetchError."""
    if revision.is_fixed:
        if not _COMMIT.fullmatch(commit := revision.wanted):
            raise FetchError("a commit has to be written in full")
        return Resolution(commit[:12], (revision,), lambda: _download(revision.url, commit, commit))
    name, commit = _look_up(revision)
    short = name.removeprefix(_TAGS).removeprefix("refs/heads/")
    names = [revision._replace(by="commit", wanted=commit)]
    names += [revision._replace(by="tag", wanted=short)] if name.startswith(_TAGS) else []
    return Resolution(
        f"{short}@{commit[:12]}", tuple(names), lambda: _download(revision.url, name, commit)
    )


def _look_up(revision: GitRevision) -> tuple[str, str]:
    """The ref's full name, and its commit."""
    only = {"branch": ["--heads"], "name": []}.get(revision.by, ["--tags"])
    with _scratch() as folder:
        listed = _git(folder, "ls-remote", *only, "--", revision.url)
    # A tag's own id is followed by that of its commit.
    found = re.findall(r"(?m)^(\w+)\t(refs/.*?|HEAD)(?:\^\{\})?$", listed)
    commits = {name: commit for commit, name in found}
    name = {"branch": "refs/heads/", "tag": _TAGS}.get(revision.by, "") + revision.wanted
    if revision.by == "semver":
        tags = (ref.removeprefix(_TAGS) for ref in commits)
        name = _TAGS + (highest_match(revision.wanted, tags) or "")
    if name not in commits:
        raise FetchError(f"it has no such {'branch' if revision.by == 'branch' else 'tag or ref'}")
    return name, commits[name]


def _download(url: str, name: str, commit: str) -> bytes:
    """Nothing is checked out, so no hook, filter or link of the repository has any effect."""
    with _scratch() as folder:
        _git(folder, "fetch", "--quiet", "--depth=1", "--no-tags", "--", url, name)
        repository = Repository(folder, bare=True)
        if not repository.commit(commit):
            raise FetchError("it changed while it was fetched; run again")
        sizes = (record.split()[3] for record in repository.records("ls-tree", "-rlz", commit))
        if sum(int(size) for size in sizes if size.isdecimal()) > limits.SOURCE_BYTES:
            raise too_large(limits.SOURCE_BYTES)
        return packed(CommitSnapshot(commit, repository, commit))


@contextmanager
def _scratch() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="render-") as folder:
            _git(Path(folder), "init", "--quiet", "--bare", "--template=")
            yield Path(folder)
    except InputError as error:
        raise FetchError(error.diagnostics[0].cause) from None


def _git(folder: Path, *arguments: str) -> str:
    """In a session of its own, where ssh has no terminal to ask on."""
    command = [*git_command(), *(part for one in _SETTINGS for part in ("-c", one)), *arguments]
    pipe, end = subprocess.PIPE, time.monotonic() + limits.FETCH_SECONDS
    with subprocess.Popen(
        command,
        cwd=folder,
        env=git_environment() | {"GIT_DIR": str(folder)},
        stdin=subprocess.DEVNULL,
        stdout=pipe,
        stderr=pipe,
        start_new_session=True,
    ) as git:
        try:
            while not (said := _output_by_now(git)):
                if time.monotonic() > end:
                    raise FetchError(f"it takes more than {limits.FETCH_SECONDS} seconds")
                if _downloaded(folder) > limits.SOURCE_BYTES:
                    raise too_large(limits.SOURCE_BYTES)
        finally:
            if git.poll() is None:
                os.killpg(git.pid, signal.SIGKILL) if os.name == "posix" else git.kill()
    if git.returncode:
        lines = said[1].decode(errors="replace").splitlines()
        own = next((line for line in lines if not line.startswith("remote:")), "")
        raise FetchError(f"git fails: {re.sub('://[^/]*@', '://', own).removeprefix('fatal: ')}")
    return os.fsdecode(said[0])


def _output_by_now(git: subprocess.Popen[bytes]) -> tuple[bytes, bytes] | None:
    with suppress(subprocess.TimeoutExpired):
        return git.communicate(timeout=0.2)
    return None


def _downloaded(folder: Path) -> int:
    with suppress(OSError):  # git renames the pack when it is whole
        return sum(file.stat().st_size for file in folder.glob("objects/pack/*"))
    return 0
