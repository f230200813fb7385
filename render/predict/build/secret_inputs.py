"""Find a Secret's value in what a build was given, since such a build is not cached."""

import re
from collections.abc import Iterable
from typing import Any

from render.kube.entries import entries_of
from render.kube.objects import mapping_at, scalars
from render.predict.secrecy import Secrecy

_SECRET_KIND = re.compile(r"""kind["']?: *["']?Secret\b""")
_SECRET_DATA = re.compile(r"\b(?:stringData|data)\b")


def has_plain_secret(value: Any) -> bool:
    """Look at any depth, and in text: a patch or a template may hold a Secret too."""
    if isinstance(value, str):
        return "Secret" in value and bool(_SECRET_KIND.search(value) and _SECRET_DATA.search(value))
    if isinstance(value, list):
        return any(map(has_plain_secret, value))
    if not isinstance(value, dict):
        return False
    if value.get("kind") == "Secret":
        written = [*entries_of(value).values(), *mapping_at(value, "binaryData").values()]
        if any(text and "ENC[" not in str(text) for text in written):
            return True
    return any(map(has_plain_secret, value.values()))


def has_substituted_secret(values: Iterable[Any], secrecy: Secrecy) -> bool:
    """Count a short value too, although it may stand there by chance."""
    if not secrecy.substituted:
        return False
    text = "\n".join(scalars(list(values)))
    return any(secret in text for secret in secrecy.substituted)
