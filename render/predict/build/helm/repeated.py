"""Find what is random in a chart, by templating it a second time."""

import re
from collections.abc import Iterable
from typing import Any

from render.predict.build.helm.chart import Chart

GENERATED = "randomvalue0"
"""Stands for a random text. It is valid as a name, as a label and as base64."""
_UNREPEATABLE = (
    rb"rand[A-Z]\w+|uuidv4|shuffle|now|htpasswd|bcrypt|encryptAES"
    rb"|gen(?:CA|SelfSignedCert|SignedCert|PrivateKey)\w*"
)


def may_be_random(chart: Chart, values: bytes) -> bool:
    """Tell whether a second run could differ, and so is worth its time."""
    return _calls(_UNREPEATABLE, (values, *chart.templates))


def looks_up(chart: Chart) -> bool:
    """Tell whether a template may read the cluster, which `helm template` cannot."""
    return _calls(rb"lookup", chart.templates)


def _calls(functions: bytes, texts: Iterable[bytes]) -> bool:
    call = re.compile(rb"(?:\{\{-?|[(|=]|\bif|\bwith|\bdefault)\s*(?:%b)\b" % functions)
    return any(map(call.search, texts))


def without_random(first: Any, second: Any) -> Any:
    """Copy the first value, with a constant in each place where the two differ."""
    if first == second:
        return first
    if isinstance(first, dict) and isinstance(second, dict):
        return {key: without_random(item, second.get(key)) for key, item in first.items()}
    if isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        return list(map(without_random, first, second))
    return GENERATED if isinstance(first, str) else first
