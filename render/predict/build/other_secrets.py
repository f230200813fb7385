"""Learn what a template makes of a Secret's values, by running it again with other ones."""

import re
import string
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from render.kube.objects import Body
from render.predict.secrecy import Secrecy, is_short, lines_of

_ALPHABETS = (string.ascii_lowercase, string.ascii_uppercase, "123456789")
_SHIFTED = str.maketrans(
    "".join(_ALPHABETS) + "0", "".join(letters[1:] + letters[0] for letters in _ALPHABETS) + "5"
)


def with_other_secrets(value: Any, secrets: Collection[str]) -> Any:
    """Change each text and number that holds a secret. It keeps its length and its type."""
    if isinstance(value, dict):
        return {key: with_other_secrets(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [with_other_secrets(item, secrets) for item in value]
    if isinstance(value, str):
        return _with_other_parts(value, secrets)
    return value + 1 if type(value) in (int, float) and str(value) in secrets else value


def _with_other_parts(text: str, secrets: Collection[str]) -> str:
    """Take a short secret only as a whole line: `1` is no part of the tag `1.26.0`."""
    lines = {text, *map(str.strip, text.splitlines())}
    held = [one for one in secrets if one and (one in lines if is_short(one) else one in text)]
    if not held:
        return text
    pattern = "|".join(map(re.escape, sorted(held, key=len, reverse=True)))
    return re.sub(pattern, lambda found: _other(found[0]), text)


def _other(secret: str) -> str:
    shifted = "".join(c if c.isascii() else "x" for c in secret.translate(_SHIFTED))
    return shifted if shifted != secret else "x" * len(secret)  # it has symbols alone


def made_from_secrets(
    real: Sequence[Body], other: Sequence[Body], public: bytes, secrets: Collection[str]
) -> Secrecy:
    """Find the lines of an output that the run with other secrets does not have.

    `other` is empty if that run failed. Then all counts as secret that `public` does not spell out.
    """
    differing = set(_texts(list(real))) - set(_texts(list(other))) - set(secrets)
    made = {line for line in differing if line.encode(errors="replace") not in public}
    found = Secrecy(substituted=made | set(filter(is_short, secrets)))
    counterparts: Sequence[Body] = other if len(other) == len(real) else [{}] * len(real)
    for body, counterpart in zip(real, counterparts, strict=True):
        found.note_lines(body, Counter(lines_of(body)) - Counter(lines_of(counterpart)))
    return found


def _texts(value: Any) -> Iterator[str]:
    """List the lines of every key and every value."""
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for item in value:
            yield from _texts(item)
    else:
        yield from map(str.strip, str(value).splitlines())
