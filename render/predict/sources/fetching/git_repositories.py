"""A revision of another Git repository, through the user's own `git` and its credentials."""

import os
import re
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from render import limits
from render.files.commits import CommitSnapshot
from render.files.git import Repository, git_command, git_environment
from render.files.programs import ProgramError, run_program
from render.predict.sources.fetching.archives import packed
from render.predict.sources.fetching.errors import (
    FetchError,
    NoSuchVersionError,
    TransientError,
    too_large,
)
from render.predict.sources.fetching.hosts import RemoteUrl, is_unknown_name
from render.predict.sources.fetching.references import GitRevision, Resolution
from render.predict.sources.fetching.retries import Retries
from render.predict.sources.fetching.web import Request, Web
from render.predict.sources.versions import highest_in_range

_COMMIT = re.compile("[0-9a-f]{40}")
_TAGS, _BRANCHES = "refs/tags/", "refs/heads/"
_LISTED_REF = re.compile(r"(?m)^(\w+)\t(refs/.*?|HEAD)(?:\^\{\})?$")
_REDIRECT = re.compile(r"returned error: 30\d")
_UNRESOLVED = re.compile(r"Could not resolve host(?:name)?:? ([\w.-]+)")
_REFUSAL = re.compile(
    r"""could\ not\ read\ (Username|Password) | Authentication\ failed | Permission\ denied
    | (returned\ error:|response|HTTP\ code)\ 4(?!08|25|29)\d\d | repository\ .*not\ found
    | could\ not\ be\ found | does\ not\ appear\ to\ be\ a\ git | Host\ key\ verification
    | certificate | cannot\ run\ ssh | ssh:\ not\ found | not\ allowed | unadvertised\ object
    | does\ not\ support\ shallow""",
    re.VERBOSE | re.IGNORECASE,
)
"""What git and ssh say where asking again is of no use. All else is taken to be transient."""


class _RedirectedError(FetchError):
    pass


class GitRemote:
    def __init__(self, web: Web, retries: Retries, url: str) -> None:
        self._web, self._retries, self._url = web, retries, url
        self._host = RemoteUrl.parse(url).host

    def resolve(self, revision: GitRevision) -> Resolution:
        """Find the commit that it stands for now. Raises FetchError."""
        if revision.is_fixed:
            commit = revision.wanted
            if not _COMMIT.fullmatch(commit):
                raise FetchError("a commit has to be written in full")
            return Resolution(commit[:12], (revision,), partial(self._download, commit, commit))
        name, commit = self._retries.run(self._host, partial(self._look_up, revision))
        short = name.removeprefix(_TAGS).removeprefix(_BRANCHES)
        names = [revision._replace(by="commit", wanted=commit)]
        if name.startswith(_TAGS):
            names.append(revision._replace(by="tag", wanted=short))
        download = partial(self._download, name, commit)
        return Resolution(f"{short}@{commit[:12]}", tuple(names), download)

    def _look_up(self, revision: GitRevision) -> tuple[str, str]:
        """Give the ref's full name, and its commit."""
        only = [] if revision.by == "name" else ["--heads", "--tags"]
        with _scratch() as folder:
            listed = self._ask(folder, ["ls-remote", *only])
        # A tag's own id is followed by that of its commit.
        commits = {name: commit for commit, name in _LISTED_REF.findall(listed)}
        if not commits:
            raise TransientError("it lists no branch and no tag")
        name = _full_name(revision, commits)
        if name not in commits:
            kind = {"semver": "tag in that range", "name": "such ref"}.get(revision.by)
            raise NoSuchVersionError(f"it has no {kind or f'such {revision.by}'}")
        return name, commits[name]

    def _download(self, name: str, commit: str) -> bytes:
        return self._retries.run(self._host, partial(self._archive, name, commit))

    def _archive(self, name: str, commit: str) -> bytes:
        """Pack its files. Nothing is checked out, so no hook, filter or link has any effect."""
        with _scratch() as folder:
            self._ask(folder, ["fetch", "--quiet", "--depth=1", "--no-tags"], name)
            repository = Repository(folder, bare=True)
            if not repository.commit(commit):
                raise TransientError("it changed while it was fetched")
            sizes = (record.split()[3] for record in repository.records("ls-tree", "-rlz", commit))
            if sum(int(size) for size in sizes if size.isdecimal()) > limits.SOURCE_BYTES:
                raise too_large(limits.SOURCE_BYTES)
            return packed(CommitSnapshot(commit, repository, commit))

    def _ask(self, folder: Path, command: list[str], *refs: str) -> str:
        try:
            return _git(folder, *command, "--", self._url, *refs)
        except _RedirectedError:
            self._url = self._new_url()
            return _git(folder, *command, "--", self._url, *refs)

    def _new_url(self) -> str:
        """Follow a redirect, as from a renamed repository. git cannot be told which to follow."""
        probe = f"{self._url}/info/refs?service=git-upload-pack"
        answer = self._web.send(Request(probe, "its list of refs", limits.INDEX_BYTES))
        url = answer.request.url.partition("/info/refs")[0]
        self._web.hosts.require(RemoteUrl.parse(url))  # git will use its login for that host
        return url


def _full_name(revision: GitRevision, refs: dict[str, str]) -> str:
    if revision.by == "semver":
        tags = [ref.removeprefix(_TAGS) for ref in refs if ref.startswith(_TAGS)]
        return _TAGS + (highest_in_range(revision.wanted, tags) or "")
    return {"branch": _BRANCHES, "tag": _TAGS}.get(revision.by, "") + revision.wanted


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="render-") as folder:
        _git(Path(folder), "init", "--quiet", "--bare", "--template=")
        yield Path(folder)


def _git(folder: Path, *arguments: str) -> str:
    """Run git in a session of its own, where ssh has no terminal to ask on."""
    settings = (
        "http.followRedirects=false",
        "http.lowSpeedLimit=1",
        f"http.lowSpeedTime={limits.SILENCE_SECONDS}",
        "fetch.unpackLimit=1",  # one pack, whose size can be watched
        "maintenance.auto=false",
    )
    options = [part for setting in settings for part in ("-c", setting)]
    try:
        done = run_program(
            [*git_command(), *options, *arguments],
            environment=git_environment() | {"GIT_DIR": str(folder)},
            folder=folder,
            seconds=limits.FETCH_SECONDS,
            watch=partial(_check_size, folder),
            detached=True,
        )
    except ProgramError as error:
        raise TransientError(f"git {error.how}") from None
    if done.status:
        raise fault_of(done.errors)
    return os.fsdecode(done.output)


def _check_size(folder: Path) -> None:
    with suppress(OSError):  # git renames the pack when it is whole
        size = sum(file.stat().st_size for file in folder.glob("objects/pack/*"))
        if size > limits.SOURCE_BYTES:
            raise too_large(limits.SOURCE_BYTES)


def fault_of(errors: str) -> FetchError:
    """Sort git's failure by what it says, since its exit status is always 128."""
    own = [line for line in errors.splitlines() if not line.startswith(("remote:", "Warning:"))]
    first = re.sub("://[^/]*@", "://", own[0] if own else "").removeprefix("fatal: ")
    cause = f"git fails: {first}"
    if "not our ref" in errors:
        return NoSuchVersionError("it has no such commit")
    if _REDIRECT.search(errors):
        return _RedirectedError(cause)
    unresolved = _UNRESOLVED.search(errors)
    # Not in a URL, nor in a server's error page: either may hold any word.
    said = re.sub(r"'\w+://[^']*'", "", "\n".join(own))
    is_lasting = _is_unknown(unresolved[1]) if unresolved else _REFUSAL.search(said)
    return FetchError(cause) if is_lasting else TransientError(cause)


def _is_unknown(name: str) -> bool:
    """Ask DNS again, because git says the same when DNS is down."""
    try:
        socket.getaddrinfo(name, None)
    except socket.gaierror as error:
        return is_unknown_name(error)
    except UnicodeError:
        return True
    return False
