"""Find Secrets' values in text.

A value like `hunter2` is found anywhere. An ordinary one, like `app` or `5432`, also stands in
many places by chance, and masking those would spoil a report and give the value away. So it is
looked for more narrowly; ADR 0042 has the table.
"""

import base64
import html
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from urllib.parse import quote, quote_plus

from render.diagnostics import InputError, Position
from render.kube.objects import ObjectId
from render.predict.verdict import Finding, Verdict
from render.yaml.reader import read_values

HIDDEN = "(hidden)"

Span = tuple[int, int]
Hide = Callable[[str], str]

_SHORTEST = 6
"""Below this length a value is ordinary, whatever it looks like."""
_SWITCHES = frozenset({"true", "false", "null", "enabled", "disabled", "default"})
_API_WORDS = re.compile(
    r"Always|Never|IfNotPresent|OnFailure|ClusterIP|NodePort|LoadBalancer|Read[A-Za-z]+(Once|Many)"
    r"|Recreate|RollingUpdate|Retain|Delete|Filesystem|Opaque|Prefix|Exists|NoSchedule"
)
"""Kubernetes' own constants, which a Secret holds as part of a chart's values."""
_CREDENTIAL = re.compile(r"(?i)pass|pw|secret|token|key|auth|cred|salt")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z0-9+=]+|(?=.*\d)[\w+/=-]{24,}")
_WORDS = re.compile(r"(?:[A-Za-z][a-z]*|\d\d?)(?:[-._/ ](?:[A-Za-z][a-z]*|\d\d?))*")
_KEY_OF_LINE = re.compile(r"""\s*(?:- |export )?(?:["']?[\w.-]+["']?\s*(?::(?!\S)|=(?=[^=])))?""")
_INNER_VALUE = re.compile(r'":\s*"((?:[^"\\]|\\.)+)"|://[^:/@\s]*:([^@\s]+)@')
_BEFORE_A_VALUE = re.compile(r"""(?:\A|[\n=:"'\[]|[:=-] )\Z""")
_AFTER_A_VALUE = re.compile(r"""\Z|[\s@&;,"'\]}]""")
_BASE64_RUN = re.compile(r"[\w+/-]+=*", re.ASCII)
_OBJECT_NAME = re.compile(r"\b([A-Z][A-Za-z0-9]+(?:/[\w.:-]+){1,2})")


class SecretValues:
    """The values of one verdict. Each method takes time linear in its text."""

    def __init__(self, verdict: Verdict) -> None:
        ids = {item.id for items in (verdict.changes, verdict.findings) for item in items}
        names = {part for id in ids for part in (id.namespace, id.name)}
        in_names = _with_derived(verdict.substituted_in_names, _as_parsed)
        substituted = _with_derived(verdict.substituted, _as_parsed) | in_names
        held = _with_derived(verdict.secrets | substituted, _parts)
        held = substituted | {value for value in held if not _API_WORDS.fullmatch(value)}
        telling = {value for value in held if not is_ordinary(value)}
        ordinary = {value for value in held - telling - names if len(value) >= _SHORTEST}

        anywhere = _Needles(form for value in telling for form in _spellings(value))
        encoded = _Needles(form for value in telling | ordinary for form in _in_base64(value))
        words = _Needles(form for value in substituted - telling for form in _spellings(value))
        whole, named = _Needles(ordinary), _Needles(in_names - telling)
        self._in_name = [anywhere.spans, named.words]
        self._in_text = [anywhere.spans, encoded.base64_runs, words.words, whole.whole_values]

    def mask_name(self, name: str, hide: Hide = lambda _: HIDDEN) -> str:
        """Mask the name of an object, a file or a key."""
        return _replaced(name, (span for find in self._in_name for span in find(name)), hide)

    def mask_value(self, text: str, hide: Hide = lambda _: HIDDEN) -> str:
        """Mask the value of a field."""
        return _replaced(text, (span for find in self._in_text for span in find(text)), hide)

    def mask_message(self, text: str) -> str:
        """Mask a sentence, in which objects are named as `Kind/namespace/name`."""
        text = self.mask_name(text)  # first, for a value that itself looks like such a name
        parts = _OBJECT_NAME.split(text)
        parts[::2] = map(self.mask_value, parts[::2])
        return "".join(parts)

    def mask_id(self, id: ObjectId) -> ObjectId:
        return ObjectId(*map(self.mask_name, id))

    def mask_verdict(self, verdict: Verdict) -> Verdict:
        """Mask all but the objects' bodies, which a `Masker` needs whole to compare them."""
        changes = tuple(
            replace(
                change,
                id=self.mask_id(change.id),
                via=change.via and self.mask_id(change.via),
                release=change.release and self.mask_id(change.release),
                chart=self.mask_name(change.chart),
                at=self._mask_place(change.at),
                chain=tuple(map(self.mask_id, change.chain)),
            )
            for change in verdict.changes
        )
        return replace(verdict, changes=changes, findings=tuple(map(self._mask, verdict.findings)))

    def _mask(self, finding: Finding) -> Finding:
        return replace(
            finding,
            id=self.mask_id(finding.id),
            message=self.mask_message(finding.message),
            fix=self.mask_message(finding.fix),
            chain=tuple(map(self.mask_id, finding.chain)),
            at=self._mask_place(finding.at),
        )

    def _mask_place(self, at: Position | None) -> Position | None:
        return at and at._replace(file=self.mask_name(at.file))


def is_ordinary(value: str) -> bool:
    """Whether the value is short, or made of plain words."""
    return len(value) < _SHORTEST or bool(_WORDS.fullmatch(value))


class _Needles:
    """Many texts to search for at once, indexed by their first characters."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = set(texts)
        self._width = min(map(len, self._texts), default=0)
        self._lengths: dict[str, set[int]] = {}
        for text in self._texts:
            self._lengths.setdefault(text[: self._width], set()).add(len(text))

    def spans(self, text: str) -> Iterator[Span]:
        for start in range(len(text) - self._width + 1 if self._texts else 0):
            for length in self._lengths.get(text[start : start + self._width], ()):
                if (end := start + length) <= len(text) and text[start:end] in self._texts:
                    yield start, end

    def words(self, text: str) -> Iterator[Span]:
        """Where one does not run on into more letters, or more digits."""
        for start, end in self.spans(text):
            if not any(at and _runs_on(text[at - 1 : at + 1]) for at in (start, end)):
                yield start, end

    def whole_values(self, text: str) -> Iterator[Span]:
        """Where one is all of the text, or all that a key or a flag in it is given."""
        for start, end in self.spans(text):
            opens = _BEFORE_A_VALUE.search(text, max(start - 2, 0), start)
            if opens and _AFTER_A_VALUE.match(text, end):
                yield start, end

    def base64_runs(self, text: str) -> Iterator[Span]:
        """All of each run that holds one, since the characters beside it share its bits."""
        for run in _BASE64_RUN.finditer(text) if self._texts else ():
            if any(self.spans(run[0])):
                yield run.span()


def _runs_on(pair: str) -> bool:
    return len(pair) == 2 and (pair.isalpha() or pair.isdigit())


def _replaced(text: str, spans: Iterable[Span], hide: Hide) -> str:
    merged: list[list[int]] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    parts, done = [], 0
    for start, end in merged:
        parts += [text[done:start], hide(text[start:end])]
        done = end
    return "".join(parts) + text[done:]


def _with_derived(values: Iterable[str], derive: Callable[[str], Iterable[str]]) -> set[str]:
    found = {text.strip() for value in values for text in (value, *derive(value))}
    return {text for text in found if text and text.lower() not in _SWITCHES}


def _as_parsed(value: str) -> Iterator[str]:
    """What YAML makes of a value that is substituted without quotes: `0x1F` becomes 31."""
    try:
        pending = [] if "\n" in value else read_values(value, "")
    except InputError:
        return
    for item in pending:
        if isinstance(item, dict | list):
            pending += item.values() if isinstance(item, dict) else item
        elif item is not None:
            yield str(item)


def _parts(value: str) -> Iterator[str]:
    """The credentials inside a file or a URL, which may travel without the rest.

    A file's other settings, such as an image or a host, stand all over the tree as well.
    """
    if "\n" in value.strip():
        for line in value.splitlines():
            rest = _KEY_OF_LINE.sub("", line, count=1)
            key, part = line.removesuffix(rest), rest.strip(" \t\"',")
            if _CREDENTIAL.search(key) or _RANDOM.fullmatch(part):
                yield part
    for found in _INNER_VALUE.finditer(value):
        yield found[1] or found[2]


def _spellings(value: str) -> set[str]:
    raw = value.encode(errors="replace")
    return {
        value,
        value.replace("\n", ""),
        value.replace("'", "''"),
        json.dumps(value)[1:-1],
        json.dumps(value, ensure_ascii=False)[1:-1],
        repr(value)[1:-1],
        html.escape(value),
        quote(raw),
        quote(raw, safe=""),
        quote_plus(raw),
        base64.b64encode(raw).decode(),
        *((raw.hex(), raw.hex().upper()) if len(raw) >= _SHORTEST else ()),
    }


def _in_base64(value: str) -> Iterator[str]:
    """The characters that the value alone decides, at each offset in a longer text."""
    raw = value.encode(errors="replace")
    for offset in range(3):
        first, last = -(-offset * 4 // 3), (offset + len(raw)) * 4 // 3
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            yield encode(bytes(offset) + raw).decode()[first:last]
