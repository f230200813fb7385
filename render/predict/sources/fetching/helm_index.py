"""The index.yaml of a Helm repository. Mirrors source-controller's ChartRepository."""

import json
import re
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import Any

from render.diagnostics import Code, InputError
from render.kube.objects import Body, dig, list_at
from render.predict.sources.fetching.errors import FetchError, NoSuchVersionError, TransientError
from render.predict.sources.versions import highest_match, parse_version
from render.yaml.reader import read_documents

_ENTRIES = re.compile(rb"(?m)^entries: *\r?\n(?: *(?:#.*)?\r?\n)*(?=( +)[\"'\w])")
_TOP_LEVEL_KEY = re.compile(rb"\n[^\s#]")


class Index:
    """Parsing all of a large index as YAML takes many seconds, so only one chart's part is."""

    def __init__(self, text: bytes) -> None:
        self._text = text

    def entry(self, name: str, wanted: str) -> Body:
        """Mirrors getChartVersion. Raises FetchError, a transient one if this is no index."""
        entries = [entry for entry in self._entries(name) if isinstance(entry, dict)]
        version = highest_match(wanted, map(version_of, entries))
        if not version:
            raise NoSuchVersionError(f"its index has no such {'version' if entries else 'chart'}")
        if version == wanted:
            return next(entry for entry in entries if version_of(entry) == wanted)
        # Versions that differ only after a `+` are equal, and the newest of them is taken.
        equal = [one for one in entries if parse_version(version_of(one)) == parse_version(version)]
        return max(equal, key=lambda entry: str(entry.get("created") or ""))

    def _entries(self, name: str) -> list[Any]:
        if self._blocks:
            if name not in self._blocks:
                return []
            with suppress(FetchError):  # it may use an anchor from another block
                return list_at(_read_yaml(self._blocks[name]), name)
        return list_at(self._whole, "entries", name)

    @cached_property
    def _blocks(self) -> dict[str, bytes]:
        """Cut the text at each chart's name, if `entries` is a mapping in block style."""
        head = _ENTRIES.search(self._text)
        if not head:
            return {}
        following = _TOP_LEVEL_KEY.search(self._text, head.end())
        end = following.start() + 1 if following else len(self._text)
        key = re.compile(rb"\n%b[\"']?([^\s#:\"'-][^\n:\"']*)[\"']? *:" % head[1])
        names = list(key.finditer(self._text, head.end() - 1, end))
        spans = pairwise([*(name.start() + 1 for name in names), end])
        return {
            name[1].decode(errors="replace").rstrip(): self._text[start:stop]
            for name, (start, stop) in zip(names, spans, strict=True)
        }

    @cached_property
    def _whole(self) -> Any:
        try:
            document = json.loads(self._text)
        except (ValueError, RecursionError):
            document = _read_yaml(self._text)
        if not isinstance(document, dict) or "entries" not in document:
            raise TransientError("its index.yaml is not that of a Helm repository")
        return document


def version_of(entry: Body) -> str:
    return str(dig(entry, "version"))


def _read_yaml(text: bytes) -> Any:
    try:
        documents = read_documents(text, "index.yaml")
        return documents[0].value_as_helm_reads_it() if documents else None
    except InputError as error:
        fault = error.diagnostics[0]
        kind = FetchError if fault.code is Code.TOO_LARGE else TransientError
        raise kind(f"its index cannot be read: {fault.cause}") from None
