"""Run the real `helm template`, with no network, no cluster, and a cap on time and memory."""

import json
import os
import posixpath
import re
import tempfile
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from render import limits
from render.files.programs import (
    Finished,
    ProgramError,
    confined_environment,
    find_program,
    run_program,
)
from render.predict.build.answers import answer_of
from render.predict.build.helm.chart import METADATA, Chart, pack
from render.predict.build.kustomize.documents import as_json
from render.predict.build.versions import program_version
from render.predict.errors import BuildError, OpaqueError
from render.predict.unread import Obstacle

_SCHEMA = "values.schema.json"
_BUILT_IN_DIALECT = re.compile(
    r"https?://json-schema\.org/(draft-0[467]/|draft/2019-09/|draft/2020-12/)?schema#?"
)
_SOURCE = re.compile(rb"^---\n# Source: (.*)\n", re.MULTILINE)
_IN_CRDS_FOLDER = re.compile(rb"[^/]+(/charts/[^/]+)*/crds/")
_UNKNOWN_FUNCTION = re.compile(r'function "\w+" not defined')
_LONGEST_MESSAGE = 400
_PROBE = Chart(
    {
        METADATA: b"{apiVersion: v2, name: probe, version: 1.0.0}",
        "templates/probe.yaml": b"kind: probe",
    },
    "a probe",
)


class HelmRun(NamedTuple):
    """All that one `helm template` is given."""

    chart: Chart
    values: bytes = b"{}"
    """As JSON."""
    name: str = "release"
    namespace: str = "default"
    is_upgrade: bool = False
    validates_schema: bool = True
    api_versions: frozenset[str] = frozenset()
    """For `.Capabilities`, besides the groups that helm knows by itself."""
    version_suffix: str = ""
    """What Flux appends to the chart's version."""


class HelmOutput(NamedTuple):
    templates: bytes
    """The manifest and the hooks."""
    crds: list[bytes]
    """The files of the `crds/` folders, without those of subcharts that are switched off."""


def template(run: HelmRun) -> HelmOutput:
    """Run helm. Raises BuildError if it refuses the chart, and ProgramError if it fails."""
    program = find_program("helm")
    if not program:
        raise OpaqueError(Obstacle.NO_HELM, "helm is not on PATH")
    probe = partial(_run, program, HelmRun(_PROBE))
    try:
        finished = answer_of(program, partial(_run, program, run), probe)
    except ProgramError as error:
        raise error.during(run.chart.origin) from None
    if finished.status:
        _require_current_helm(finished.errors)
        raise BuildError(f"helm fails: {_message(finished.errors)}")
    if len(finished.output) > limits.FILE_BYTES:
        reason = f"the chart's output is over {limits.FILE_BYTES // limits.MIB} MiB"
        raise OpaqueError(Obstacle.UNSUPPORTED, reason)
    return _split(finished.output)


def _run(program: str, run: HelmRun) -> Finished:
    if "\0" in run.name + run.namespace:
        raise BuildError("its release name or its namespace is not valid")
    with tempfile.TemporaryDirectory(prefix="render-") as scratch:
        archive = Path(scratch, "chart.tgz")
        archive.write_bytes(pack(dict(_files_for_helm(run))))
        command = [program, "template", "--include-crds", "--values=-"]
        command.append(f"--namespace={run.namespace}")
        command += [f"--api-versions={version}" for version in sorted(run.api_versions)]
        if run.is_upgrade:
            command.append("--is-upgrade")
        environment = confined_environment(program, ("helm",), scratch)
        # helm waits for its values, so the cap is in place before any template runs.
        return run_program(
            [*command, "--", run.name, str(archive)],
            environment=environment | {"KUBECONFIG": os.devnull, "HELM_NO_PLUGINS": "1"},
            stdin=run.values,
            seconds=limits.HELM_SECONDS,
            memory_bytes=limits.HELM_MEMORY_BYTES,
        )


def _require_current_helm(errors: str) -> None:
    """helm-controller embeds Helm 4, which has functions that Helm 3 lacks."""
    if _UNKNOWN_FUNCTION.search(errors) and program_version("helm").startswith("v3."):
        reason = "its chart calls a function that Helm 3, which is on PATH, lacks; Flux has Helm 4"
        raise OpaqueError(Obstacle.NO_HELM, reason)


def _message(errors: str) -> str:
    said = re.split(r"(?im)^error: ", errors, maxsplit=1)[-1].partition("Use --debug flag")[0]
    return " ".join(said.split())[:_LONGEST_MESSAGE]


def _split(output: bytes) -> HelmOutput:
    first, *rest = _SOURCE.split(output)
    templates, crds = [first], []
    for source, text in zip(rest[::2], rest[1::2], strict=True):
        if _IN_CRDS_FOLDER.match(source):
            crds.append(text.strip())
        else:
            templates.append(text)
    return HelmOutput(b"\n---\n".join(templates), crds)


def _files_for_helm(run: HelmRun) -> Iterator[tuple[str, bytes]]:
    for path, content in run.chart.files.items():
        if path == METADATA:
            yield path, _metadata(run)
        elif posixpath.basename(path) != _SCHEMA:
            yield path, content
        elif run.validates_schema and (schema := _self_contained(content)):
            yield path, schema


def _metadata(run: HelmRun) -> bytes:
    metadata = dict(run.chart.metadata)
    # The cluster's version is not known, and helm would check its own instead.
    metadata.pop("kubeVersion", None)
    if run.version_suffix:
        version = run.chart.version.removeprefix("v").partition("+")[0]
        metadata["version"] = f"{version}+{run.version_suffix}"
    return as_json(metadata)


@lru_cache(maxsize=64)
def _self_contained(schema: bytes) -> bytes | None:
    """Write the schema as we read it. None if it would have helm load a URL or a file."""
    try:
        value = json.loads(schema)
        return None if _refers_outside(value) else json.dumps(value).encode()
    except (ValueError, RecursionError):
        return None


def _refers_outside(value: Any) -> bool:
    if not isinstance(value, dict):
        return isinstance(value, list) and any(map(_refers_outside, value))
    references = (value.get(key) for key in ("$ref", "$dynamicRef", "$recursiveRef"))
    dialect = value.get("$schema")
    return (
        any(isinstance(target, str) and not target.startswith("#") for target in references)
        or (isinstance(dialect, str) and not _BUILT_IN_DIALECT.fullmatch(dialect))
        or any(map(_refers_outside, value.values()))
    )
