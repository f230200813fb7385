"""A repository's settings for `render diff` and `render audit`: its own kinds that hold data."""

import re

from render.kube.diagnostics import Code, Problems, suggest
from render.kube.objects import GroupKind
from render.kube.yaml_reader import Document, read_documents
from render.predict.own_files import Files, files_named, text_fields

FILE = ".render-settings.yaml"

_KEY = "dataKinds"
_EXAMPLES = {"group": "db.example.com", "kind": "Database"}
_ENTRY = "- {group: db.example.com, kind: Database}"
_GROUP = r"[a-z0-9]([-a-z0-9.]*[a-z0-9])?"
_KIND = r"[A-Za-z][-A-Za-z0-9]*"


def data_kinds(side: Files) -> frozenset[GroupKind]:
    """Raises InputError."""
    problems = Problems()
    kinds = _read(side, problems)
    problems.raise_any()
    return kinds


def data_kinds_across(base: Files, head: Files) -> tuple[frozenset[GroupKind], list[str]]:
    """The kinds of both sides, so that no change hides a loss by dropping one; and remarks."""
    now = data_kinds(head)
    before = _read(base, Problems())  # a broken base must not stop the change that mends it
    remarks = [
        f"This change takes {kind}.{group} out of {FILE}. "
        "Once it is merged, deleting one will no longer block."
        for group, kind in sorted(before - now)
    ]
    return before | now, remarks


def _read(side: Files, problems: Problems) -> frozenset[GroupKind]:
    kinds: list[GroupKind | None] = []
    for path, data in files_named(side, FILE):
        with problems:
            for document in read_documents(data, path):
                entries = enumerate(_entries(document, problems))
                kinds += (_kind(document, index, entry, problems) for index, entry in entries)
    return frozenset(filter(None, kinds))


def _entries(document: Document, problems: Problems) -> list[object]:
    settings = document.value()
    if not isinstance(settings, dict):
        fix = f"start the file with '{_KEY}:'"
        problems.add(document.at(), Code.BAD_VALUE, "the settings are not a mapping", fix)
        return []
    for key in settings.keys() - {_KEY}:
        at = document.at([key], key=True)
        problems.add(at, Code.UNKNOWN_FIELD, f"unknown field '{key}'", suggest(key, [_KEY]))
    entries = settings.get(_KEY)
    if entries is not None and not isinstance(entries, list):
        fix = f"write each kind as {_ENTRY}"
        problems.add(document.at([_KEY]), Code.BAD_VALUE, f"'{_KEY}' is not a list", fix)
    return entries if isinstance(entries, list) else []


def _kind(document: Document, index: int, entry: object, problems: Problems) -> GroupKind | None:
    path: list[str | int] = [_KEY, index]
    if not isinstance(entry, dict):
        cause = "an entry needs a group and a kind"
        problems.add(document.at(path), Code.BAD_VALUE, cause, f"write it as {_ENTRY}")
        return None
    fields = text_fields(document, path, entry, _EXAMPLES, Code.BAD_VALUE, problems)
    if fields is None:
        return None
    group, kind = fields["group"], fields["kind"]
    if not re.fullmatch(_GROUP, group):
        cause, fix = f"'{group}' is not an API group", "write the apiVersion up to its '/'"
        problems.add(document.at([*path, "group"]), Code.BAD_VALUE, cause, fix)
    elif not re.fullmatch(_KIND, kind):
        cause, fix = f"'{kind}' is not a kind", "write it as in the manifests' 'kind'"
        problems.add(document.at([*path, "kind"]), Code.BAD_VALUE, cause, fix)
    else:
        return group, kind
    return None
