"""Respell what kustomize's go-yaml reads and our older libyaml refuses. No line moves."""

import re
from typing import Any

_COMMENTS = re.compile(r"(?m)^ *#.*(?:\n\s*#.*)+")
# A colon after a quote or a bracket ends a key, as in JSON.
_COLON = re.compile(r"""["'\[\]{},] *:|:(?=[^\s\[{])""")


def respell_markers(text: str) -> str:
    """Respell two markers: this libyaml knows only YAML 1.1, and wants a space before `#`."""
    if "%YAML 1.2" in text:
        text = re.sub(r"(?m)^%YAML 1\.2", "%YAML 1.1", text)
    return text.replace("\n---#", "\n--- #")


def colon_mask(text: str) -> str:
    """Pick a character that the text lacks."""
    used = set(text)
    return next((c for c in map(chr, range(0xF0000, 0xFFFFD)) if c not in used), ":")


def respell(text: str, error: Any, mask: str) -> str:
    """Get around a scanner's error; the same text if go-yaml refuses it too."""
    if error.problem == "found unexpected ':'":  # {image: app:1} and [fd00::, a]
        return _COLON.sub(lambda found: mask if found[0] == ":" else found[0], text)
    at = error.problem_mark.index
    if text.startswith("\\'", at):
        return f"{text[:at]}\\x27{text[at + 2 :]}"
    if text.startswith("\t", at):  # between two comments, any blanks go
        for run in _COMMENTS.finditer(text):
            if run.start() < at < run.end():
                return text[:at] + text[at : run.end()].replace("\t", " ") + text[run.end() :]
    return text
