"""What a repository says once, in .render-settings.yaml."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from render.diagnostics import Code, Problems
from render.files.snapshot import Snapshot
from render.kube.objects import GroupKind
from render.schema.faults import WordedFault
from render.schema.shapes import checked_value
from render.yaml.reader import read_documents

FILE = ".render-settings.yaml"

_GROUP = re.compile(rb"""apiVersion["']?: *["']?([-.a-z0-9]+)/""")
_KIND = re.compile(rb"""kind["']?: *["']?([-\w]+)""")


class Settings(NamedTuple):
    data_kinds: frozenset[GroupKind] = frozenset()
    """The repository's own kinds that hold data."""
    entries: tuple[str, ...] = ()
    sources: Mapping[str, str] = {}
    """Like `entries`, with paths from the repository's root. They may lead out of it."""
    fetch_hosts: tuple[str, ...] = ()

    def joined(self, other: "Settings") -> "Settings":
        """Join the settings of two files, or of two sides. Where they differ, `other` wins."""
        return Settings(
            self.data_kinds | other.data_kinds,
            (*self.entries, *other.entries),
            {**self.sources, **other.sources},
            (*self.fetch_hosts, *other.fetch_hosts),
        )


def read_settings(side: Snapshot) -> Settings:
    """Join the settings files of one side. Raises InputError."""
    problems = Problems()
    settings = _read(side, problems)
    problems.raise_any()
    return settings


def base_settings(base: Snapshot) -> Settings:
    """Read what can be read: a broken base must not stop the change that fixes it."""
    return _read(base, Problems())


def settings_across(base: Snapshot, head: Snapshot) -> tuple[Settings, list[str]]:
    """Join both sides' settings, so that no change hides a loss by dropping one; and remark."""
    now, before = read_settings(head), base_settings(base)
    both, remarks = respelt(now.joined(before), base, head)
    remarks += (
        f"This change takes {kind}.{group} out of {FILE}. "
        "Once it is merged, deleting one will no longer block."
        for group, kind in sorted(before.data_kinds - now.data_kinds)
    )
    return both, remarks


def respelt(settings: Settings, *sides: Snapshot) -> tuple[Settings, list[str]]:
    """Add the kinds that misspelt `dataKinds` mean, so that they still protect; and remark."""
    if not settings.data_kinds:
        return settings, []
    present = {kind for side in sides for kind in _kinds_in(side)}
    meant, remarks = set(), []
    for group, kind in sorted(settings.data_kinds - present):
        for other_group, other in sorted(present):
            is_same_kind = kind.lower() in _kubectl_names(other)
            if is_same_kind and get_close_matches(group, [other_group], cutoff=0.9):
                meant.add((other_group, other))
                remarks.append(
                    f"{FILE} lists {kind}.{group}, which matches no object. It was read as "
                    f"{{group: {other_group}, kind: {other}}}; write that."
                )
    return settings._replace(data_kinds=settings.data_kinds | meant), remarks


def _kubectl_names(kind: str) -> set[str]:
    name = kind.lower()
    return {name, f"{name}s", f"{name}es", f"{name[:-1]}ies"}


def _kinds_in(side: Snapshot) -> Iterator[GroupKind]:
    """Pair each group with each kind that one file names. Nothing is parsed."""
    for data in side.yaml_files.values():
        for group in set(_GROUP.findall(data)):
            yield from ((group.decode(), kind.decode()) for kind in set(_KIND.findall(data)))


def _read(side: Snapshot, problems: Problems) -> Settings:
    settings = Settings()
    for path in side.files_named(FILE):
        with problems:
            for document in read_documents(side.read(path), path):
                fields = checked_value(document, "settings", _code, problems) or {}
                settings = settings.joined(_parse(fields, path))
    return settings


def _parse(fields: Mapping[str, Any], file: str) -> Settings:
    """Make settings of checked fields, in which a faulty field or item is None."""
    kinds = filter(None, fields.get("dataKinds") or ())
    entries = filter(None, fields.get("entries") or ())
    sources = fields.get("sources") or {}
    return Settings(
        data_kinds=frozenset((kind["group"], kind["kind"]) for kind in kinds),
        entries=tuple(_beside(file, entry) for entry in entries),
        sources={name: _beside(file, path) for name, path in sources.items()},
        fetch_hosts=tuple(fields.get("fetchHosts") or ()),
    )


def _beside(file: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), path.replace("\\", "/")))


def _code(fault: WordedFault) -> Code:
    """Call any fault within a setting's value a bad value, whatever rule it breaks."""
    return fault.code if len(fault.path) == 1 else Code.BAD_VALUE
