"""The one way in which bad input is reported: place, stable code, cause and fix."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple


class Code(StrEnum):
    """Stable error codes. docs/commands.md explains each."""

    UNREADABLE = "unreadable"
    UNWRITABLE = "unwritable"
    ENCODING = "encoding"
    YAML_SYNTAX = "yaml-syntax"
    STRAY_CHARACTER = "stray-character"
    DUPLICATE_KEY = "duplicate-key"
    MERGE_CONFLICT = "merge-conflict"
    TOO_LARGE = "too-large"
    OUTSIDE_ESTATE = "outside-estate"
    MISSING_FILE = "missing-file"
    NOT_A_SPEC = "not-a-spec"
    NO_PROJECTS = "no-projects"
    UNKNOWN_FIELD = "unknown-field"
    MISSING_FIELD = "missing-field"
    BAD_VALUE = "bad-value"
    BAD_NAME = "bad-name"
    BAD_QUANTITY = "bad-quantity"
    BAD_SCHEDULE = "bad-schedule"
    CONFLICT = "conflict"
    DUPLICATE = "duplicate"
    UNKNOWN_REFERENCE = "unknown-reference"
    CYCLE = "cycle"
    TEMPLATE = "template"
    BAD_MANIFEST = "bad-manifest"
    PLAINTEXT_SECRET = "plaintext-secret"
    UNHASHED_REFERENCE = "unhashed-reference"
    MARKER_AGAINST_RULE = "marker-against-rule"
    BACKUP = "backup"
    PIN_MODIFIED = "pin-modified"
    PROMOTION_REFUSED = "promotion-refused"
    FOREIGN_FILE = "foreign-file"
    STALE = "stale"
    GIT = "git"
    UNKNOWN_REVISION = "unknown-revision"
    SHALLOW_CLONE = "shallow-clone"
    NO_ENTRY = "no-entry"
    MISSING_PROGRAM = "missing-program"
    PROGRAM_FAILED = "program-failed"
    DOWNLOAD_FAILED = "download-failed"
    CLUSTER_UNREADABLE = "cluster-unreadable"
    WRONG_CLUSTER = "wrong-cluster"
    BAD_ACCEPTANCE = "bad-acceptance"
    USAGE = "usage"


class Position(NamedTuple):
    """A place in a file, relative to the root. Lines and columns count from 1; 0 is unknown."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column or 1}" if self.line else self.file


class Diagnostic(NamedTuple):
    at: Position | None
    code: Code
    cause: str
    fix: str

    def __str__(self) -> str:
        place = f"{self.at}: " if self.at else ""
        return f"{place}{self.cause} [{self.code}]\n  fix: {self.fix}"


class InputError(Exception):
    """Bad input. The CLI's boundary prints the diagnostics, in order of place, once each."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        self.diagnostics = sorted(set(diagnostics), key=lambda d: (d.at or Position(""), d[1:]))
        super().__init__(*self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


def refusal(at: Position | None, code: Code, cause: str, fix: str) -> InputError:
    return InputError(Diagnostic(at, code, cause, fix))


class Problems:
    """Gathers diagnostics, so that one run lists them all. `with problems:` absorbs a refusal."""

    def __init__(self) -> None:
        self.found: list[Diagnostic] = []
        self.warnings: list[Diagnostic] = []

    def add(self, at: Position | None, code: Code, cause: str, fix: str) -> None:
        self.found.append(Diagnostic(at, code, cause, fix))

    def warn(self, at: Position | None, code: Code, cause: str, fix: str) -> None:
        """Note something that builds, and is likely to go wrong later."""
        self.warnings.append(Diagnostic(at, code, cause, fix))

    def raise_any(self) -> None:
        if self.found:
            raise InputError(*self.found)

    def __enter__(self) -> None:
        return None

    def __exit__(self, _type: object, error: BaseException | None, _trace: object) -> bool:
        if isinstance(error, InputError):
            self.found += error.diagnostics
            return True
        return False


def suggest(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """A fix for a misspelt name: the nearest known one, else `otherwise`, else the choices."""
    from difflib import get_close_matches

    choices = {choice.lower(): choice for choice in sorted(known)}
    if near := get_close_matches(word.lower()[:100], choices, n=1, cutoff=0.7):
        return f"did you mean '{choices[near[0]]}'?"
    if otherwise or not choices:
        return otherwise or "remove it"
    shown = list(choices.values())
    return "use one of: " + ", ".join(shown[:24]) + (", ..." if shown[24:] else "")
