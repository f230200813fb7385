"""Name the cause of a parser error, without quoting the file: it may hold a secret."""

import re
import unicodedata

from render.diagnostics import Code, Diagnostic, Position
from render.text import position_in

_CONFLICT = re.compile(r"(?m)^(?:<{7}|>{7}|\|{7})(?: |$)|^={7}$")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
LOOK_ALIKES = re.compile(
    "[\xa0\xad\u2000-\u200f\u2010-\u2015\u2018-\u201e\u202f\u2060\u2212\u3000\ufeff\uff1a]"
)


def explain_fault(error: Exception, text: str, file: str) -> Diagnostic:
    if conflict := find_conflict(text, file):
        return conflict
    if fence := re.search("(?m)^```", text):
        at, cause = position_in(text, fence.start(), file), "a Markdown fence was pasted in"
        return Diagnostic(at, Code.YAML_SYNTAX, cause, "remove the lines that start with ```")
    if control := _CONTROL.search(text):
        return stray_character(control[0], position_in(text, control.start(), file))
    mark = getattr(error, "problem_mark", None)
    at = Position(file, mark.line + 1, mark.column + 1) if mark else Position(file, 1, 1)
    opening = getattr(error, "context_mark", None)
    problem = str(getattr(error, "problem", None) or "it cannot be parsed")
    context = str(getattr(error, "context", None) or "")
    lines = text.split("\n")
    for number in range(min(at.line, len(lines)), max(at.line - 2, 0), -1):
        line = lines[number - 1].split(" #")[0]
        if tab := re.match(r"[ -]*\t", line):
            cause = "a tab is used for indentation, which YAML forbids"
            at = Position(file, number, tab.end())
            return Diagnostic(at, Code.STRAY_CHARACTER, cause, "indent with spaces")
        if not line.lstrip().startswith("#") and (odd := LOOK_ALIKES.search(line)):
            return stray_character(odd[0], Position(file, number, odd.end()))
    if opening and ("flow" in context or "quoted" in context or "simple key" in context):
        at = Position(file, opening.line + 1, opening.column + 1)
    cause = f"invalid YAML: {problem} {context}".rstrip()
    return Diagnostic(at, Code.YAML_SYNTAX, cause, _fix(f"{problem} {context}"))


def find_conflict(text: str, file: str) -> Diagnostic | None:
    if not (marker := _CONFLICT.search(text)):
        return None
    return Diagnostic(
        position_in(text, marker.start(), file),
        Code.MERGE_CONFLICT,
        "a merge-conflict marker is left in the file",
        "resolve the conflict and remove the <<<<<<<, ======= and >>>>>>> lines",
    )


def stray_character(character: str, at: Position) -> Diagnostic:
    name = unicodedata.name(character, "control character").lower()
    if "quotation" in name:
        name, fix = "smart quote", "retype it as a straight quote"
    elif "no-break space" in name and "zero" not in name:
        name, fix = "non-breaking space", "retype it as a plain space"
    else:
        fix = "delete it, or retype it as plain ASCII"
    return Diagnostic(at, Code.STRAY_CHARACTER, f"stray {name} (U+{ord(character):04X})", fix)


def _fix(problem: str) -> str:
    hints = {
        "undefined alias": "define the anchor above it, or quote a value that starts with *",
        "alias": "quote a value that starts with *",
        "anchor": "quote a value that starts with &",
        "unexpected ':'": "put a space after the colon, or quote a value that holds one",
        "escape": "put text with backslashes in single quotes",
        "quoted": "close the quote",
        "flow": "close the bracket, and quote values that hold , : [ ] { or }",
        "mapping values": "check the indentation, and quote a value that holds ': '",
        "simple key": "put a colon and a space after the key",
        "cannot start any token": "quote a value that starts with @, ` or %",
    }
    default = "line this up with its siblings, and quote a value that starts with a symbol"
    return next((fix for clue, fix in hints.items() if clue in problem), default)
