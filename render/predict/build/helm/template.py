"""Run the real `helm template`, with no network, no cluster, and a cap on time and memory."""

import json
import os
import posixpath
import re
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from render import limits
from render.files.programs import confined_environment, find_program
from render.flux.helm_release import ReleaseTarget
from render.kube.objects import Body
from render.predict.build.helm.chart import METADATA, Chart, pack
from render.predict.build.kustomize.documents import as_json
from render.predict.errors import BuildError, OpaqueError
from render.predict.unread import Obstacle

_SCHEMA = "values.schema.json"
_BUILT_IN_DIALECT = re.compile(
    r"https?://json-schema\.org/(draft-0[467]/|draft/2019-09/|draft/2020-12/)?schema#?"
)
_SOURCE = re.compile(rb"^---\n# Source: (.*)\n", re.MULTILINE)
_IN_CRDS_FOLDER = re.compile(rb"[^/]+(/charts/[^/]+)*/crds/")
_LONGEST_MESSAGE = 400
_GO_CRASHED = 2


class TemplateOptions(NamedTuple):
    target: ReleaseTarget
    is_upgrade: bool = False
    validates_schema: bool = True
    api_versions: Collection[str] = ()
    """For `.Capabilities`, besides the groups that helm knows by itself."""


class HelmOutput(NamedTuple):
    templates: bytes
    """The manifest and the hooks."""
    crds: list[bytes]
    """The files of the `crds/` folders, without those of subcharts that are switched off."""


def template(chart: Chart, values: Body, options: TemplateOptions) -> HelmOutput:
    """Raises BuildError if the chart fails, and OpaqueError if helm does."""
    program = find_program("helm")
    if not program:
        raise OpaqueError(Obstacle.NO_HELM, "helm is not on PATH")
    with tempfile.TemporaryDirectory(prefix="render-") as scratch:
        Path(scratch, "chart.tgz").write_bytes(pack(dict(_files_for_helm(chart, options))))
        command = [
            *(program, "template", "--include-crds", "--values=-"),
            f"--namespace={options.target.namespace}",
            *(f"--api-versions={version}" for version in sorted(options.api_versions)),
            *(["--is-upgrade"] if options.is_upgrade else []),
            *("--", options.target.name, os.path.join(scratch, "chart.tgz")),
        ]
        output = _run(command, as_json(values), scratch)
    first, *rest = _SOURCE.split(output)
    templates, crds = [first], list[bytes]()
    for source, text in zip(rest[::2], rest[1::2], strict=True):
        (crds if _IN_CRDS_FOLDER.match(source) else templates).append(text)
    return HelmOutput(b"\n---\n".join(templates), [text.strip() for text in crds])


def _run(command: list[str], values: bytes, scratch: str) -> bytes:
    """helm waits for its values, so the cap is in place before any template runs."""
    environment = confined_environment(command[0], ("helm",), scratch)
    environment |= {"KUBECONFIG": os.devnull, "HELM_NO_PLUGINS": "1"}
    pipe = subprocess.PIPE
    try:
        helm = subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, stderr=pipe)
    except (OSError, ValueError) as error:
        raise OpaqueError(Obstacle.UNSUPPORTED, f"helm cannot be started: {error}") from None
    with helm:
        try:
            _cap_memory(helm.pid)
            output, errors = helm.communicate(values, limits.HELM_SECONDS)
        except subprocess.TimeoutExpired:
            raise OpaqueError(
                Obstacle.UNSUPPORTED, f"helm did not finish in {limits.HELM_SECONDS} seconds"
            ) from None
        finally:
            helm.kill()
    said = errors.decode(errors="replace")
    if helm.returncode == 1 and (found := re.search(r"(?ms)^Error: (?!unknown flag)(.*)", said)):
        message = " ".join(found[1].partition("Use --debug flag")[0].split())
        raise BuildError(f"helm fails: {message[:_LONGEST_MESSAGE]}")
    if helm.returncode == _GO_CRASHED:
        cap = limits.HELM_MEMORY_BYTES // limits.MIB
        raise OpaqueError(
            Obstacle.UNSUPPORTED, f"helm crashed, as it does when a chart needs more than {cap} MiB"
        )
    if helm.returncode:
        raise OpaqueError(Obstacle.UNSUPPORTED, f"helm stopped with status {helm.returncode}")
    if len(output) > limits.FILE_BYTES:
        raise OpaqueError(
            Obstacle.UNSUPPORTED,
            f"the chart's output is over {limits.FILE_BYTES // limits.MIB} MiB",
        )
    return output


def _cap_memory(process: int) -> None:
    if sys.platform == "linux":
        import resource

        with suppress(OSError):  # it has ended, or has a lower cap already
            resource.prlimit(process, resource.RLIMIT_DATA, (limits.HELM_MEMORY_BYTES,) * 2)


def _files_for_helm(chart: Chart, options: TemplateOptions) -> Iterator[tuple[str, bytes]]:
    for path, content in chart.files.items():
        if path == METADATA:
            # The cluster's version is not known, and helm would check its own instead.
            yield path, re.sub(rb"(?m)^kubeVersion:.*\n?(?:[ \t].*\n?)*", b"", content)
        elif posixpath.basename(path) != _SCHEMA:
            yield path, content
        elif options.validates_schema and (schema := _self_contained(content)):
            yield path, schema


@lru_cache(maxsize=64)
def _self_contained(schema: bytes) -> bytes | None:
    """The schema as we read it, unless it would have helm load a URL or a file."""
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
