"""What templating a chart a second time shows: what is random, and what depends on a Secret."""

import re
import string
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from render.kube.objects import Body
from render.predict.build.helm.chart import Chart

GENERATED = "randomvalue0"
"""Stands for a random text. It is valid as a name, as a label and as base64."""
_UNREPEATABLE = (
    rb"rand[A-Z]\w+|uuidv4|shuffle|now|htpasswd|bcrypt|encryptAES"
    rb"|gen(?:CA|SelfSignedCert|SignedCert|PrivateKey)\w*"
)
_ALPHABETS = (string.ascii_lowercase, string.ascii_uppercase, "123456789")
_SHIFTED = str.maketrans(
    "".join(_ALPHABETS) + "0", "".join(letters[1:] + letters[0] for letters in _ALPHABETS) + "5"
)


def may_be_random(chart: Chart, values: bytes) -> bool:
    """Whether a second run is worth its time."""
    return _calls(_UNREPEATABLE, (values, *chart.templates))


def looks_up(chart: Chart) -> bool:
    """Whether a template may read the cluster, which `helm template` answers with nothing."""
    return _calls(rb"lookup", chart.templates)


def _calls(functions: bytes, texts: Iterable[bytes]) -> bool:
    call = re.compile(rb"(?:\{\{-?|[(|=]|\bif|\bwith|\bdefault)\s*(?:%b)\b" % functions)
    return any(map(call.search, texts))


def without_random(first: Any, second: Any) -> Any:
    """The first value, with a constant in each place where the two differ."""
    if first == second:
        return first
    if isinstance(first, dict) and isinstance(second, dict):
        return {key: without_random(item, second.get(key)) for key, item in first.items()}
    if isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        return list(map(without_random, first, second))
    return GENERATED if isinstance(first, str) else first


def with_other_secrets(value: Any, secrets: Collection[str]) -> Any:
    """Change each text and number that holds a secret. It keeps its length and its type."""
    if isinstance(value, dict):
        return {key: with_other_secrets(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [with_other_secrets(item, secrets) for item in value]
    if isinstance(value, str):
        held = sorted((secret for secret in secrets if secret in value), key=len, reverse=True)
        pattern = "|".join(map(re.escape, held))
        return re.sub(pattern, lambda found: _other(found[0]), value) if held else value
    return value + 1 if type(value) in (int, float) and str(value) in secrets else value


def _other(text: str) -> str:
    return "".join(c if c.isascii() else "x" for c in text.translate(_SHIFTED))


def derived_from_secrets(real: list[Body], other: list[Body], chart: Chart) -> set[str]:
    """The lines of the output that neither a run with other secrets nor the chart's files have."""
    lines = set(_lines(real)) - set(_lines(other)) - {GENERATED}
    public = b"\n".join(chart.files.values())
    return {line for line in lines if line.encode(errors="replace") not in public}


def _lines(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _lines(item)
    else:
        yield from map(str.strip, str(value).splitlines())
