"""Find Secrets' values in text.

A value like `hunter2` is found anywhere. An ordinary one, like `app` or `5432`, also stands in
many places by chance, and masking those would spoil a report and give the value away. So it is
looked for more narrowly; ADR 0042 has the table.
"""

import base64
import html
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from urllib.parse import quote, quote_plus

from render.diagnostics import InputError
from render.kube.objects import ObjectId
from render.predict.report.masking.needles import Hide, Needles, Span, replaced
from render.predict.secrecy import Keys, is_short
from render.predict.verdict import Verdict
from render.yaml.reader import read_values

HIDDEN = "(hidden)"

_Object = tuple[str, str]
"""Its kind and name."""

_PASSED_ON = ("patches", "postRenderers", "images", "commonMetadata", "volumeClaimTemplates")
"""Fields of a spec whose content reaches other objects, by a way that is not followed."""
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
_OBJECT_NAME = re.compile(r"\b([A-Z][A-Za-z0-9]+(?:/[\w.:-]+){1,2})")


class SecretValues:
    """The values of one verdict. Each method takes time linear in its text."""

    def __init__(self, verdict: Verdict) -> None:
        ids = [change.id for change in verdict.changes] + [found.id for found in verdict.findings]
        names = {part for id in ids for part in (id.namespace, id.name)}
        substituted = _with_derived(verdict.substituted, _as_parsed)
        held = _with_derived(verdict.secrets | substituted, _parts)
        held = substituted | {value for value in held if not _API_WORDS.fullmatch(value)}
        telling = {value for value in held if not is_ordinary(value)}
        ordinary = {value for value in held - telling - names if not is_short(value)}
        self._short = set(filter(is_short, substituted))
        self._landings: defaultdict[_Object, set[tuple[Keys, str]]] = defaultdict(set)
        for landing in verdict.landings:
            self._landings[landing.kind, landing.name].add((landing.keys, landing.line))
        passed_on = self._short_in(one.line for one in verdict.landings if _is_passed_on(one.keys))

        anywhere = _needles(telling)
        encoded = Needles(form for value in telling | ordinary for form in _in_base64(value))
        words = _needles((substituted - telling - self._short) | passed_on)
        self._reached_names = Needles(_with_derived(verdict.substituted_in_names, _as_parsed))
        self._substituted = Needles(substituted)
        self._short_words = _needles(self._short)
        self._in_name = [anywhere.spans, self._in_reached_names]
        self._in_text = [*self._in_name, encoded.base64_runs, words.words]
        self._in_text.append(Needles(ordinary).whole_values)
        self._known_ids = dict.fromkeys((*verdict.known_ids, *sorted(ids)))

    def mask_name(self, name: str, hide: Hide = lambda _: HIDDEN) -> str:
        """Mask the name of an object, a file or a key."""
        return replaced(name, (span for find in self._in_name for span in find(name)), hide)

    def mask_field(self, text: str, id: ObjectId, keys: Keys, hide: Hide) -> str:
        """Mask the value of a field. A short value is looked for in the lines that it reached."""
        spans = list(self._in_any_text(text))
        if reached := self._landings.get((id.kind, id.name)):
            start = 0
            for line in text.splitlines(keepends=True):
                if (keys, line.strip()) in reached:
                    spans += ((start + a, start + b) for a, b in self._short_words.words(line))
                start += len(line)
        return replaced(text, spans, hide)

    def mask_value(
        self, text: str, about: Sequence[ObjectId] = (), hide: Hide = lambda _: HIDDEN
    ) -> str:
        """Mask a text that may quote any field of the objects that it is about."""
        reached = (self._landings.get((id.kind, id.name), ()) for id in about)
        short = self._short_in(line for lines in reached for _, line in lines)
        short -= {id.name for id in about}  # names have their own rule
        return replaced(text, (*self._in_any_text(text), *_needles(short).words(text)), hide)

    def mask_message(self, text: str, about: Iterable[ObjectId] = ()) -> str:
        """Mask a sentence, in which objects are named as `Kind/namespace/name`."""
        about = [*about, *map(_id_in_text, _OBJECT_NAME.findall(text))]
        text = self.mask_name(text)  # first, for a value that itself looks like such a name
        parts = _OBJECT_NAME.split(text)
        parts[::2] = (self.mask_value(part, about) for part in parts[::2])
        return "".join(parts)

    def mask_id(self, id: ObjectId) -> ObjectId:
        """Mask an id, and number it if it then looks like another, so that it names one object."""
        masked = ObjectId(*map(self.mask_name, id))
        numbers = self._numbers.get(masked, {}) if masked != id else {}
        if len(numbers) < 2 or id not in numbers:
            return masked
        return masked._replace(name=f"{masked.name}#{numbers[id]}")

    @cached_property
    def _numbers(self) -> dict[ObjectId, dict[ObjectId, int]]:
        """Number all objects, and not only those of the report, which a later commit changes."""
        mask = cache(self.mask_name)
        by_masked: dict[ObjectId, dict[ObjectId, int]] = {}
        for id in self._known_ids:
            alike = by_masked.setdefault(ObjectId(*map(mask, id)), {})
            alike[id] = len(alike) + 1
        return by_masked

    def _in_any_text(self, text: str) -> Iterator[Span]:
        return (span for find in self._in_text for span in find(text))

    def _in_reached_names(self, text: str) -> Iterator[Span]:
        for start, end in self._reached_names.words(text):
            yield from ((start + a, start + b) for a, b in self._substituted.spans(text[start:end]))

    def _short_in(self, lines: Iterable[str]) -> set[str]:
        return {value for line in lines for value in self._short if value in line}


def _is_passed_on(keys: Keys) -> bool:
    return len(keys) > 1 and keys[0] == "spec" and keys[1] in _PASSED_ON


def _id_in_text(text: str) -> ObjectId:
    kind, *_, name = text.rstrip(".:").split("/")
    return ObjectId("", kind, "", name)


def _needles(values: Iterable[str]) -> Needles:
    return Needles(form for value in values for form in _spellings(value))


def is_ordinary(value: str) -> bool:
    """Whether the value is short, or made of plain words."""
    return is_short(value) or bool(_WORDS.fullmatch(value))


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
        *(() if is_short(value) else (raw.hex(), raw.hex().upper())),
    }


def _in_base64(value: str) -> Iterator[str]:
    """The characters that the value alone decides, at each offset in a longer text."""
    raw = value.encode(errors="replace")
    for offset in range(3):
        first, last = -(-offset * 4 // 3), (offset + len(raw)) * 4 // 3
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            yield encode(bytes(offset) + raw).decode()[first:last]
