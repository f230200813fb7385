"""Run the real kustomize on a scratch copy of one build's inputs."""

import json
import os
import posixpath
import re
import tempfile
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from render import limits
from render.diagnostics import Code, refusal
from render.files.paths import join
from render.files.programs import (
    Finished,
    ProgramError,
    confined_environment,
    find_program,
    run_program,
)
from render.kube.objects import dig, list_at
from render.predict.build.answers import answer_of
from render.predict.build.kustomize.documents import as_json
from render.predict.build.kustomize.inputs import BuildInputs
from render.predict.build.kustomize.kustomization_file import append
from render.predict.build.kustomize.merge_keys import EMPTY_SCHEMA
from render.predict.build.kustomize.redaction import redact
from render.predict.errors import BuildError, OpaqueError
from render.predict.unread import Obstacle
from render.text import decode
from render.yaml.search import read_loosely

TIMEOUT_SECONDS = 120
ORIGINS = "originAnnotations"
_SCHEMA_FILE = ".render-schema.json"
_PROBE = {"kustomization.yaml": b"configMapGenerator: [{name: probe}]"}
_LOGGED_ERROR = re.compile(r'(?m)^E\d{4} .*?\] "command failed" err=(?:"(.*)"$|<\s*)')
"""How the Google Cloud SDK's kubectl writes an error, of one line or of several."""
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


def run_kustomize(command: list[str], inputs: BuildInputs, with_schema: bool) -> bytes:
    """Build the objects as YAML, each with its origin. Raises BuildError or OpaqueError."""
    files = {file.path: decode(file.content, file.origin).encode() for file in inputs.resources}
    files |= {file.path: file.content for file in (*inputs.support, *inputs.kustomizations)}
    root = inputs.kustomizations[-1]
    fields = json.loads(root.content)
    if ORIGINS not in list_at(fields, "buildMetadata"):
        append(fields, "buildMetadata", ORIGINS)
    if not with_schema:
        fields["openapi"] = {"path": _SCHEMA_FILE}
        files[join(inputs.folder, _SCHEMA_FILE)] = EMPTY_SCHEMA
    files[root.path] = as_json(fields)
    try:
        return _build(command, inputs, files)
    except BuildError as error:
        hidden = [gap.reason for gap in inputs.gaps if gap.hides_objects]
        if not hidden:
            raise
        try:
            return _build(command, inputs, files | dict(_with_targets(inputs, files)))
        except BuildError:
            why = f"{hidden[0]}, and the rest does not build without it: {error.cause}"
            raise OpaqueError(Obstacle.REMOTE_FILES, why) from None


def _build(command: list[str], inputs: BuildInputs, files: Mapping[str, bytes]) -> bytes:
    """Raises BuildError if kustomize refuses the files, and ProgramError if it fails itself."""
    run, probe = partial(_run, command, inputs.folder, files), partial(_run, command, "", _PROBE)
    try:
        finished = answer_of(command[0], run, probe)
    except ProgramError as error:
        raise error.during(f"./{inputs.folder}") from None
    if finished.status:
        raise BuildError(f"kustomize fails: {redact(finished.errors, inputs)}")
    if len(finished.output) > 8 * limits.FILE_BYTES:
        raise BuildError("the build's output is too large")
    return finished.output


def _run(command: list[str], folder: str, files: Mapping[str, bytes]) -> Finished:
    with tempfile.TemporaryDirectory(prefix="render-") as scratch:
        source = Path(scratch).resolve() / "source"
        for path, content in files.items():
            _write(source, path, content)
        finished = run_program(
            [*command, "--load-restrictor", "LoadRestrictionsNone", str(source / folder)],
            # Without PATH it finds neither git nor helm, should a reference get through.
            environment=confined_environment(command[0], ("kustomize", "kubectl"), scratch),
            seconds=TIMEOUT_SECONDS,
        )
    errors = _LOGGED_ERROR.sub(_as_plain_error, finished.errors)
    if errors.lower().startswith("error: unknown flag"):
        raise refusal(None, Code.MISSING_PROGRAM, f"{command[0]} is too old", _INSTALL)
    errors = errors.replace(f"{source}{os.sep}", "").replace(str(source), ".")
    return finished._replace(errors=errors)


def _as_plain_error(logged: re.Match[str]) -> str:
    quoted = logged[1] or ""
    return "error: " + quoted.replace('\\"', '"')


def _write(source: Path, path: str, content: bytes) -> None:
    # Git can hold names that climb out of a folder on Windows, or that macOS takes for one.
    if ".." in path.split("/") or (os.name == "nt" and re.search(r"[\\:]", path)):
        raise OpaqueError(Obstacle.UNSUPPORTED, f"the name '{path}' cannot be used on this system")
    target = source / path
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file:
            file.write(content)
    except (FileExistsError, NotADirectoryError):
        raise OpaqueError(
            Obstacle.UNSUPPORTED, f"the name '{path}' collides with another on this system"
        ) from None


def _with_targets(inputs: BuildInputs, files: dict[str, bytes]) -> Iterable[tuple[str, bytes]]:
    """Give each patch a target, so that one for an object of a remote base is no error."""
    for path, _, _ in inputs.kustomizations:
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
