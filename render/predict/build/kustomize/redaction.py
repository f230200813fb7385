"""Shorten kustomize's error to its cause, and keep Secrets' values out of it."""

import re
from collections.abc import Iterator
from typing import Any

from render.predict.build.kustomize.inputs import BuildInputs
from render.yaml.search import read_loosely

_WORD = re.compile(r"\w+")
_SECRET_KEYS = frozenset({"data", "stringdata", "literals", "value"})
_MAX_LENGTH = 400


def redact(stderr: str, inputs: BuildInputs) -> str:
    """Shorten the error, and hide what it quotes of objects, patches and files."""
    lines = [line for line in stderr.splitlines() if line.strip() and not line.startswith("# Warn")]
    message = next((line for line in lines if line.lower().startswith("error")), "")
    message = (message or "".join(lines[:1]))[:20_000].split(": ", 1)[-1]
    message = re.split(
        r"recursed accumulation of path '[^']*': |must resolve to a file': ", message
    )[-1]
    message = re.sub(r"\[[\d ]{4,}\]|\\[nrt]|(?:map\[|\{).*", " ", message)
    private = {word for text in _private_texts(inputs) for word in _WORD.findall(text)}
    message = _WORD.sub(lambda word: "***" if word[0] in private else word[0], message)
    return " ".join(message.split())[:_MAX_LENGTH] or "it gave no reason"


def _private_texts(inputs: BuildInputs) -> Iterator[str]:
    for file in inputs.resources:
        for value, _ in read_loosely(file.content, file.path):
            if "Secret" in str(value):
                yield from _values(value, private=False)
    for file in (*inputs.support, *inputs.kustomizations):
        documents = [value for value, _ in read_loosely(file.content, file.path)]
        if documents and all(map(_is_kustomize_input, documents)):
            yield from _values(documents, private=False)
        else:  # a generator's file
            yield file.content.decode(errors="replace")


def _is_kustomize_input(value: Any) -> bool:
    if isinstance(value, list):
        return all(isinstance(item, dict) and "op" in item for item in value)
    return isinstance(value, dict) and ("resources" in value or "kind" in value)


def _values(value: Any, *, private: bool) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            if key.casefold() in ("patch", "patches", "jsonop") and isinstance(item, str):
                inline = [found for found, _ in read_loosely(item, "")]
                readable = inline and all(isinstance(found, dict | list) for found in inline)
                yield from _values(inline, private=private) if readable else [item]
            else:
                yield from _values(item, private=private or key.casefold() in _SECRET_KEYS)
    elif isinstance(value, list):
        for item in value:
            yield from _values(item, private=private)
    elif private:
        yield str(value)
