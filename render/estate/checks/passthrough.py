"""Parts of a spec that are written in Kubernetes' own form, held to Kubernetes' own schemas."""

from collections.abc import Mapping

from render.diagnostics import Code, suggest
from render.estate.checks.checker import SpecChecker
from render.kube.fields import dotted
from render.kube.objects import Body
from render.yaml.reader import YamlPath

Reserved = Mapping[tuple[str, ...], str]
"""The paths that are ours to write, each with the field to use instead."""


def check_passthrough(
    check: SpecChecker,
    field: YamlPath,
    written: Body,
    type_name: str,
    reserved: Reserved | None = None,
) -> None:
    """Check all but missing fields, which the short fields may still bring."""
    from render.kube.schemas import Flaw, type_faults

    for path, instead in (reserved or {}).items():
        if _has(written, path):
            cause = f"{dotted((*field, *path))} is written by render"
            check.report((*field, *path), Code.CONFLICT, cause, f"use {instead}", key=True)
            return
    for fault in type_faults(written, f"io.k8s.api.{type_name}"):
        here = (*field, *fault.path)
        if fault.flaw is Flaw.UNKNOWN_FIELD:
            cause = f"unknown field '{here[-1]}' in {dotted(here[:-1])}"
            fix = suggest(str(here[-1]), fault.known_fields)
            check.report(here, Code.UNKNOWN_FIELD, cause, fix, key=True)
        elif fault.flaw is not Flaw.MISSING_FIELD:
            is_text = fault.cause == "must be a string"
            fix = "put it in quotes" if is_text else "write it as in a Kubernetes manifest"
            check.report(here, Code.BAD_VALUE, f"{dotted(here)} {fault.cause}", fix)


def _has(value: object, path: tuple[str, ...]) -> bool:
    """Say whether a path is written. A null on the way counts, as it removes what is below."""
    if not path or value is None:
        return True
    return isinstance(value, dict) and path[0] in value and _has(value[path[0]], path[1:])
