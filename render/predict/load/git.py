"""Read a Git repository through plumbing that writes neither the index nor the working tree."""

import os
import subprocess
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from render.kube import limits
from render.kube.diagnostics import Code, InputError, refusal
from render.predict.load.programs import find_program

# A hook sets these for its own repository, some of them relative to its own folder.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


@dataclass(frozen=True)
class Repository:
    top: Path
    """The working tree's root, or the Git directory of a bare repository."""
    bare: bool = False

    def ask(self, *arguments: str) -> str | None:
        """A command's output, or None if it fails."""
        done = _run(self.top, arguments)
        return None if done.returncode else os.fsdecode(done.stdout).strip()

    def records(self, *arguments: str) -> list[str]:
        """The NUL-separated output of a command that must succeed."""
        done = _run(self.top, arguments)
        if done.returncode:
            raise _failed(done.stderr)
        return os.fsdecode(done.stdout).split("\0")[:-1]

    def commit(self, revision: str) -> str | None:
        if revision.startswith("-"):
            return None
        return self.ask("rev-parse", "--verify", "--quiet", revision + "^{commit}")

    def is_shallow(self) -> bool:
        return self.ask("rev-parse", "--is-shallow-repository") == "true"

    def ignores(self, folder: str) -> bool:
        return bool(folder) and self.ask("check-ignore", "--", f"./{folder}/") is not None

    def remote_urls(self) -> list[str]:
        return (self.ask("config", "--get-regexp", r"^remote\..*\.url$") or "").split()[1::2]

    def blobs(self, ids: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """Each blob's content, cut just past the size limit so that a reader still refuses it."""
        with tempfile.TemporaryFile() as request:
            request.write("".join(f"{blob}\n" for blob in ids).encode())
            request.seek(0)
            with subprocess.Popen(
                [*_git(), "cat-file", "--batch", "--buffer"],
                cwd=self.top,
                env=_environment(),
                stdin=request,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            ) as git:
                assert git.stdout
                for blob in ids:
                    header = git.stdout.readline().split()
                    if len(header) != 3:
                        raise _failed(f"object {blob} is missing".encode())
                    size = int(header[2])
                    content = git.stdout.read(min(size, limits.FILE_BYTES + 1))
                    for left in range(size + 1 - len(content), 0, -limits.MIB):
                        git.stdout.read(min(left, limits.MIB))
                    yield blob, content


def find_repository(folder: Path) -> Repository | None:
    """The repository that holds a folder."""
    if not any((place / ".git").exists() for place in (folder, *folder.parents)):
        is_bare = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
        return Repository(folder, bare=True) if is_bare else None
    done = _run(folder, ("rev-parse", "--show-toplevel"))
    if b"not a git repository" in done.stderr:
        return None
    if done.returncode:
        raise _failed(done.stderr)
    return Repository(Path(os.fsdecode(done.stdout).rstrip("\r\n")).resolve())


def _environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    return kept | {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}


def _git() -> list[str]:
    if not (program := find_program("git")):
        cause = "git is not on PATH, and is needed to read a repository"
        raise refusal(None, Code.MISSING_PROGRAM, cause, "install Git")
    return [program, "-c", "core.fsmonitor=false"]


def _run(folder: Path, arguments: tuple[str, ...]) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        [*_git(), *arguments],
        cwd=folder,
        env=_environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )


def _failed(stderr: bytes) -> InputError:
    said = " ".join(stderr.decode(errors="replace").split()).removeprefix("fatal: ")
    return refusal(None, Code.GIT, f"git failed: {said}", "mend the repository, or clone it again")
