"""One file's bytes to its valid documents."""

import re
from collections.abc import Collection

from render.diagnostics import Code, Position, Problems, refusal, suggest
from render.estate.documents.schema import hold_to_schema, spec_shape
from render.estate.documents.source import Source, Spec
from render.text import decode
from render.yaml.faults import stray_character
from render.yaml.reader import Document, read_documents

API_VERSION = "render/v1"

# Unquoted, these are slips of a word processor, not text: YAML would take them in silence.
_SLIPS = (
    "^[\u2018\u201c\u201e](?=.*[\u2019\u201d\u201c]$)"
    "|^[\xa0\u200b\u2007\u202f\u3000\ufeff]|[\xa0\u200b\u2007\u202f\u3000\ufeff]$"
    "|(?<=:)\xa0|(?<=^-)\xa0|\xa0(?=#)|^[\u2013\u2014](?=[ a-z])"
)


def read_specs(
    data: bytes, path: str, kinds: Collection[str], problems: Problems, pin: str = ""
) -> list[Spec]:
    """Read a file's documents, less those with faults that cannot be cut out."""
    specs: list[Spec] = []
    lost: set[tuple[str, str]] = set()
    with problems:
        text = decode(data, pin + path)
        documents = read_documents(text, pin + path)
        if not documents:
            cause = "the file holds no spec"
            raise refusal(Position(pin + path, 1, 1), Code.NOT_A_SPEC, cause, "fill or delete it")
        for number, document in enumerate(documents):
            with problems:
                if not text.isascii():
                    refuse_slips(document)
                kind = _kind(document, kinds)
                value = document.value(spec_shape(kind))
                valid, damaged = hold_to_schema(kind, value, document.locate, problems)
                if valid is not None:
                    specs.append(Spec(valid, Source(path, text, number, pin), damaged))
                    continue
            if document.text_at("kind") == "Claim":
                lost.add((document.text_at("project") or "", document.text_at("name") or ""))
    return [_excusing(spec, lost) for spec in specs] if lost else specs


def _excusing(spec: Spec, lost_claims: Collection[tuple[str, str]]) -> Spec:
    """Note the faulty Claims beside a Project, so that they are not also reported as unknown."""
    names = {name for project, name in lost_claims if project == spec.data.get("name")}
    return spec._replace(damaged=spec.damaged | names)


def refuse_slips(document: Document) -> None:
    slips = Problems()
    for text, at in document.bare_scalars():
        if slip := re.search(_SLIPS, text):
            at = at._replace(column=at.column + slip.start())
            slips.found.append(stray_character(slip[0], at))
    slips.raise_any()


def _kind(document: Document, kinds: Collection[str]) -> str:
    version, kind = document.text_at("apiVersion"), document.text_at("kind")
    if kind and kind in kinds:
        return kind
    expected = " or ".join(kinds)
    if kind == "Platform":
        fix = "move it to platform.yaml, beside projects/"
    elif kind == "Environment" and version == API_VERSION:
        fix = "move it to environments/, beside projects/"
    elif kind and version == API_VERSION:
        fix = suggest(kind, kinds)
    else:
        fix = f"start it with 'apiVersion: {API_VERSION}' and 'kind: {next(iter(kinds))}'"
        if "Project" in kinds:
            fix += "; or list the file under a Project's manifests or configs; or move it away"
    found = f"'{kind}'" if kind else "a document with no kind"
    cause = f"expected kind {expected}, found {found}"
    raise refusal(document.locate("kind"), Code.NOT_A_SPEC, cause, fix)
