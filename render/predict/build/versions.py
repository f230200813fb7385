"""The versions of the programs that make a build, this one among them."""

import os
import tempfile
from functools import cache
from pathlib import Path

import render
from render import limits
from render.files.programs import ProgramError, confined_environment, find_program, run_program
from render.predict.build.answers import how_it_ended
from render.predict.build.cache import BuildCache
from render.predict.build.digests import digest_of

_ARGUMENTS = {
    "helm": ("version", "--short"),
    "kustomize": ("version",),
    "kubectl": ("version", "--client"),
}


def program_version(name: str, stored: BuildCache | None = None) -> str:
    """Ask helm or kustomize. Empty if it is not on PATH. Raises ProgramError."""
    path = find_program(name)
    if path is None:
        return program_version("kubectl", stored) if name == "kustomize" else ""
    with tempfile.TemporaryDirectory(prefix="render-") as home:
        environment = confined_environment(path, (name,), home)
        is_shim = environment.get("HOME") != home
        if is_shim or stored is None:  # a shim stays the same when its program changes
            return _ask(path, name, environment)
        status = os.stat(path)
        key = digest_of((os.path.realpath(path), status.st_size, status.st_ctime_ns))
        version: str | None = stored.get(key)
        if version is None:
            version = _ask(path, name, environment)
            stored.put(key, version)
        return version


def _ask(path: str, name: str, environment: dict[str, str]) -> str:
    command = [path, *_ARGUMENTS[name]]
    finished = run_program(command, environment=environment, seconds=limits.HELM_SECONDS)
    version = finished.output.decode(errors="replace").strip()
    if finished.status or not version:
        raise ProgramError(path, how_it_ended(finished))
    return version


@cache
def own_version() -> str:
    """Digest our source. An install from Git changes with no new version number."""
    files = sorted(Path(render.__file__).parent.rglob("*.py"), key=str)
    return digest_of((render.__version__, *(file.read_bytes() for file in files)))
