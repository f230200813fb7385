"""Run the real kustomize on a scratch copy of one recipe."""

import json
import os
import posixpath
import re
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from render.kube import limits
from render.kube.diagnostics import Code, refusal
from render.kube.objects import dig, list_at
from render.kube.text import decode
from render.predict.load.artifact import join
from render.predict.load.documents import as_json, read_loosely
from render.predict.load.faults import BuildError, OpaqueError
from render.predict.load.kustomization_file import append
from render.predict.load.merge_keys import EMPTY_SCHEMA
from render.predict.load.programs import find_program
from render.predict.load.recipe import Recipe
from render.predict.load.redaction import redact

TIMEOUT_SECONDS = 120
ORIGINS = "originAnnotations"
_SCHEMA_FILE = ".render-schema.json"
_INSTALL = (
    "install kustomize 5: `brew install kustomize`, `choco install kustomize`, or see "
    "https://kubectl.docs.kubernetes.io/installation/kustomize/"
)


def find_command(needed_for: str) -> list[str]:
    if program := find_program("kustomize"):
        return [program, "build"]
    if program := find_program("kubectl"):
        return [program, "kustomize"]
    raise refusal(
        None,
        Code.MISSING_PROGRAM,
        f"./{needed_for} is more than a list of resources, and neither kustomize nor kubectl "
        "is on PATH to build it",
        _INSTALL,
    )


def run(command: list[str], recipe: Recipe, with_schema: bool) -> bytes:
    """The objects as YAML, each annotated with its origin. Raises BuildError or OpaqueError."""
    files = {file.path: decode(file.content, file.origin).encode() for file in recipe.resources}
    files |= {file.path: file.content for file in (*recipe.support, *recipe.kustomizations)}
    root = recipe.kustomizations[-1]
    fields = json.loads(root.content)
    if ORIGINS not in list_at(fields, "buildMetadata"):
        append(fields, "buildMetadata", ORIGINS)
    if not with_schema:
        fields["openapi"] = {"path": _SCHEMA_FILE}
        files[join(recipe.folder, _SCHEMA_FILE)] = EMPTY_SCHEMA
    files[root.path] = as_json(fields)
    try:
        return _build(command, recipe, files)
    except BuildError as error:
        hidden = [gap.reason for gap in recipe.gaps if gap.hides_objects]
        if not hidden:
            raise
        try:
            return _build(command, recipe, files | dict(_with_targets(recipe, files)))
        except BuildError:
            why = f"{hidden[0]}, and the rest does not build without it: {error.cause}"
            raise OpaqueError(why) from None


def _build(command: list[str], recipe: Recipe, files: dict[str, bytes]) -> bytes:
    with tempfile.TemporaryDirectory(prefix="render-") as scratch:
        source = Path(scratch).resolve() / "source"
        for path, content in files.items():
            _write(source, path, content)
        # Without PATH kustomize finds neither git nor helm, should a reference ever get through.
        environment = {"PATH": "", "HOME": scratch, "GOMAXPROCS": "1", "GOGC": "400"}
        environment |= {name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ}
        try:
            done = subprocess.run(
                [*command, "--load-restrictor", "LoadRestrictionsNone", source / recipe.folder],
                env=os.environ if _is_script(command[0]) else environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise BuildError(f"kustomize did not finish in {TIMEOUT_SECONDS} seconds") from None
    if done.returncode and done.stderr.lower().startswith(b"error: unknown flag"):
        raise refusal(None, Code.MISSING_PROGRAM, f"{command[0]} is too old", _INSTALL)
    if done.returncode:
        said = done.stderr.decode(errors="replace").replace(f"{source}{os.sep}", "")
        raise BuildError(f"kustomize fails: {redact(said.replace(str(source), '.'), recipe)}")
    if len(done.stdout) > 8 * limits.FILE_BYTES:
        raise BuildError("the build's output is too large")
    return done.stdout


def _is_script(program: str) -> bool:
    """A version manager's shim needs the user's environment to find the real program."""
    with open(program, "rb") as file:
        is_script = file.read(2) == b"#!"
    return is_script or not Path(program).resolve().stem.startswith(("kustomize", "kubectl"))


def _write(source: Path, path: str, content: bytes) -> None:
    # Git can hold names that climb out of a folder on Windows, or that macOS takes for one.
    if ".." in path.split("/") or (os.name == "nt" and re.search(r"[\\:]", path)):
        raise OpaqueError(f"the name '{path}' cannot be used on this system")
    target = source / path
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file:
            file.write(content)
    except (FileExistsError, NotADirectoryError):
        raise OpaqueError(f"the name '{path}' collides with another on this system") from None


def _with_targets(recipe: Recipe, files: dict[str, bytes]) -> Iterable[tuple[str, bytes]]:
    """A patch for an object of a remote base finds nothing; with a target, that is no error."""
    for path, _, _ in recipe.kustomizations:
        folder, fields = posixpath.dirname(path), json.loads(files[path])
        patches = [{"path": item} for item in fields.pop("patchesStrategicMerge", [])]
        targeted: list[Any] = []
        for patch in patches + list_at(fields, "patches"):
            if not isinstance(patch, dict) or patch.get("target"):
                targeted.append(patch)
                continue
            file = posixpath.normpath(join(folder, str(patch.get("path"))))
            for body, _ in read_loosely(
                str(patch.get("patch") or "") or files.get(file, b""), file
            ):
                target = {
                    "kind": dig(body, "kind"),
                    "name": re.escape(str(dig(body, "metadata", "name"))),
                    "namespace": dig(body, "metadata", "namespace"),
                }
                targeted.append({"patch": as_json(body).decode(), "target": target})
        yield path, as_json(fields | {"patches": targeted})
