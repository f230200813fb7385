"""Run `render` and other programs as a user would."""

import contextlib
import io
import json
import os
import shutil
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from render.cli.main import run
from render.files.snapshot import Snapshot

ROOT = Path(__file__).parents[2]
_CAN_KUSTOMIZE = any(map(shutil.which, ("kustomize", "kubectl")))


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def render(*arguments, cwd="."):
    """One command line, in this process. One that needs kustomize skips on a machine without."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.chdir(cwd), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = run([str(argument) for argument in arguments])
    if not _CAN_KUSTOMIZE and "neither kustomize nor kubectl" in err.getvalue():
        program("kustomize")
    return Result(status, out.getvalue(), err.getvalue())


def program(name):
    """A real program's path. Without it a test skips, but fails in CI."""
    if found := shutil.which(name):
        return found
    if os.environ.get("CI"):
        pytest.fail(f"{name} is not on PATH")
    pytest.skip(f"{name} is not on PATH; `make tools` installs it")


def git(folder, *arguments):
    command = ["git", "-C", folder, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def write_files(root, files):
    """Write {path: text or bytes} under root; text is dedented."""
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        )
    return Path(root)


def snapshot(files):
    """A side in memory, from {path: text or bytes}."""
    contents = {k: v if isinstance(v, bytes) else v.encode() for k, v in files.items()}
    return Snapshot("memory", contents)
