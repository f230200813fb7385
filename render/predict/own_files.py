"""Reading the files in which a repository speaks to `render diff`: acceptances and settings."""

from collections.abc import Collection, Iterator, Mapping
from typing import Protocol

from render.kube.diagnostics import Code, Problems, suggest
from render.kube.yaml_reader import Document, Path


class Files(Protocol):
    """One side of a change."""

    @property
    def paths(self) -> Collection[str]: ...

    def read(self, path: str, /) -> bytes: ...


def files_named(side: Files, name: str) -> Iterator[tuple[str, bytes]]:
    """In any folder, since an estate need not be at the root; `.yml` too."""
    names = (name, name.removesuffix(".yaml") + ".yml")
    for path in sorted(path for path in side.paths if path.endswith(names)):
        if path.rpartition("/")[2] in names:
            yield path, side.read(path)


def text_fields(
    document: Document,
    path: Path,
    entry: Mapping[str, object],
    examples: Mapping[str, str],
    code: Code,
    problems: Problems,
) -> dict[str, str] | None:
    """An entry that has exactly the keys of `examples`, each with some text. Else None."""
    before = len(problems.found)
    unknown = entry.keys() - examples.keys()
    for key in unknown:
        at = document.at([*path, key], key=True)
        fix = suggest(key, examples, "remove it, or put quotes around text that holds a comma")
        problems.add(at, code, f"unknown field '{key}'", fix)
    for key, example in examples.items():
        value = entry.get(key)
        if not (isinstance(value, str) and value.strip()) and (key in entry or not unknown):
            cause = f"'{key}' must be text" if value else f"the entry has no '{key}'"
            problems.add(document.at([*path, key]), code, cause, f"write {key}: {example}")
    if len(problems.found) > before:
        return None
    return {key: " ".join(str(entry[key]).split()) for key in examples}
