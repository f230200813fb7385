"""The copies of a Project's files that a pin holds."""

import re

from render.estate.bundle import REPLACES_PLACEHOLDERS, Bundle
from render.estate.documents.source import Source
from render.estate.documents.specs import API_VERSION
from render.estate.files import canonical
from render.yaml.reader import read_documents
from render.yaml.writer import dump

_DOCUMENT_START = re.compile(r"(?m)^(?=---(?:\s|$))")


def copy_of(bundle: Bundle) -> dict[str, bytes]:
    """Copy only the Project's own documents and tiers, so that no other edit shows in its pin."""
    sources_by_file: dict[str, list[Source]] = {}
    for spec in (bundle.project, *bundle.claims.values()):
        sources_by_file.setdefault(spec.source.path, []).append(spec.source)
    copies = dict(bundle.files)
    for path, sources in sources_by_file.items():
        copies[path] = canonical(_own_documents(sources).encode())
    tiers = {name: bundle.tiers[name] for name in sorted(bundle.tiers)}
    platform: dict[str, object] = {"apiVersion": API_VERSION, "kind": "Platform", "tiers": tiers}
    if bundle.has_placeholder_in_own_text:
        platform[REPLACES_PLACEHOLDERS] = True
    copies["platform.yaml"] = dump(platform).encode()
    return copies


def hide_markers(data: bytes) -> bytes:
    """Respell the markers of Flux's image automation, which edits every file that has one.

    Mirrors its ScreeningLocalReader, which passes over a file without the word. Text that already
    has our spelling gets one more prefix, so that `show_markers` gives back every byte.
    """
    escaped = re.sub(rb"\$(?=(?:pinned-)+policy)", b"$pinned-", data)
    return escaped.replace(b"$imagepolicy", b"$pinned-policy")


def show_markers(data: bytes) -> bytes:
    shown = data.replace(b"$pinned-policy", b"$imagepolicy")
    return re.sub(rb"\$pinned-(?=(?:pinned-)+policy)", b"$", shown)


def _own_documents(sources: list[Source]) -> str:
    """Cut other Projects' documents out of a file's text."""
    text = sources[0].text
    documents = read_documents(text, sources[0].path)
    if len(documents) == len(sources):
        return text
    own_lines = {documents[source.number].at().line for source in sources}
    kept = []
    first_line = 1
    for part in filter(None, _DOCUMENT_START.split(text)):
        whole_lines = part.removesuffix("\n") + "\n"
        next_line = first_line + whole_lines.count("\n")
        if any(first_line <= line < next_line for line in own_lines):
            kept.append(whole_lines)
        first_line = next_line
    return "".join(kept).removeprefix("---\n")
