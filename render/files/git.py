"""Read a Git repository through plumbing that writes neither the index nor the working tree."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from render import limits
from render.diagnostics import Code, InputError, Position, refusal
from render.files.programs import Finished, find_program, program_output, run_program

# A hook sets these for its own repository, some of them relative to its own folder.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


@dataclass(frozen=True)
class Repository:
    top: Path
    """The working tree's root, or the Git directory of a bare repository."""
    bare: bool = False

    def ask(self, *arguments: str) -> str | None:
        """Run a command and give its output, or None if it fails."""
        done = _run(self.top, arguments)
        return None if done.status else os.fsdecode(done.output).strip()

    def records(self, *arguments: str) -> list[str]:
        """Run a command that must succeed, and split its output at each NUL."""
        done = _run(self.top, arguments)
        if done.status:
            raise _failed(done.errors)
        return os.fsdecode(done.output).split("\0")[:-1]

    def commit(self, revision: str) -> str | None:
        if revision.startswith("-"):
            return None
        return self.ask("rev-parse", "--verify", "--quiet", revision + "^{commit}")

    def is_shallow(self) -> bool:
        return self.ask("rev-parse", "--is-shallow-repository") == "true"

    def ignores(self, folder: str) -> bool:
        return bool(folder) and self.ask("check-ignore", "--", f"./{folder}/") is not None

    def ignore_rules(self, paths: Collection[str]) -> dict[str, tuple[Position, str]]:
        """Find the place and the pattern of the rule that ignores each path, if one does."""
        if not paths:
            return {}
        asked = os.fsencode("".join(f"{path}\0" for path in paths))
        done = _run(self.top, ("check-ignore", "-z", "--verbose", "--stdin"), asked)
        fields = os.fsdecode(done.output).split("\0")
        rules = {}
        for start in range(0, len(fields) - 3, 4):
            file, line, pattern, path = fields[start : start + 4]
            if not pattern.startswith("!"):
                rules[path] = Position(file, int(line)), pattern
        return rules

    def blobs(self, ids: Collection[str]) -> Iterator[tuple[str, bytes]]:
        """Read each blob, up to just past the size limit, so that a reader still refuses it."""
        with program_output(
            [*git_command(), "cat-file", "--batch", "--buffer"],
            environment=git_environment(),
            folder=self.top,
            stdin="".join(f"{blob}\n" for blob in ids).encode(),
        ) as output:
            for blob in ids:
                header = output.readline().split()
                if len(header) != 3:
                    raise _failed(f"object {blob} is missing")
                size = int(header[2])
                wanted = min(size, limits.FILE_BYTES + 1)
                content = output.read(wanted)
                if len(content) < wanted:
                    raise _failed(f"object {blob} was cut short")
                for left in range(size + 1 - wanted, 0, -limits.MIB):
                    output.read(min(left, limits.MIB))
                yield blob, content


def find_repository(folder: Path) -> Repository | None:
    """Find the repository that holds a folder."""
    if not any((place / ".git").exists() for place in (folder, *folder.parents)):
        is_bare = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
        return Repository(folder, bare=True) if is_bare else None
    done = _run(folder, ("rev-parse", "--show-toplevel"))
    if "not a git repository" in done.errors:
        return None
    if done.status:
        raise _failed(done.errors)
    return Repository(Path(os.fsdecode(done.output).rstrip("\r\n")).resolve())


def git_environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    return kept | {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}


def git_command() -> list[str]:
    program = find_program("git")
    if not program:
        cause = "git is not on PATH, and is needed to read a repository"
        raise refusal(None, Code.MISSING_PROGRAM, cause, "install Git")
    return [program, "-c", "core.fsmonitor=false"]


def _run(folder: Path, arguments: tuple[str, ...], stdin: bytes = b"") -> Finished:
    command = [*git_command(), *arguments]
    return run_program(command, environment=git_environment(), folder=folder, stdin=stdin)


def _failed(errors: str) -> InputError:
    said = " ".join(errors.split()).removeprefix("fatal: ")
    return refusal(
        None, Code.GIT, f"git failed: {said}", "repair the repository, or clone it again"
    )
