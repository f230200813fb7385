"""Substitute variables in an object. Mirrors SubstituteVariables.

Flux writes the object as YAML, substitutes in that text and parses it again. So what becomes of
a scalar depends on the quotes that go-yaml gave it, not on those in the repository.
"""

import re
from collections import Counter
from collections.abc import Collection
from typing import Any

from render import limits
from render.diagnostics import InputError
from render.flux.markers import FLUX
from render.kube.kinds import SECRET
from render.kube.objects import annotations, dig, labels
from render.predict.build.kustomize.documents import as_json
from render.predict.build.kustomize.postbuild.envsubst import SubstitutionError, Unknown, substitute
from render.predict.build.kustomize.postbuild.variables import Variables
from render.predict.build.outcome import Manifest
from render.predict.errors import BuildError
from render.predict.secrecy import Secrecy, lines_of
from render.yaml.reader import OLD_BOOLEANS, read_values

DEFAULT_USED = "its default is used"
_NEEDS_QUOTES = re.compile(r"""^(?:[ #,\[\]{}&*!|>'"%@`]|[-?](?: |$)|---|\.\.\.)|: | #|[ :]$""")
_NEEDS_ESCAPES = re.compile(r"[^\n -~\xa0-\ud7ff\ue000-\ufffd]|[\ufeff\u2028\u2029]| \n|\n.* \Z")
_PLAINLY_TEXT = re.compile(r"[a-zA-Z/$][\w./${}=-]{5,}")
_CONVENTIONAL_NAME = re.compile(r"[A-Z][A-Z0-9_]*|[a-z]+(?:_[a-z]+)+")
_NAMES = (
    *(("metadata", field) for field in ("name", "namespace")),
    *(("spec", field) for field in ("targetNamespace", "namePrefix", "nameSuffix", "releaseName")),
)


class Substitution:
    """One build's substitution, and what it could not settle."""

    def __init__(self, variables: Variables, tolerated: Collection[str] | None) -> None:
        self._variables = variables
        self._known = dict(variables.known)
        self._encrypted = dict(variables.encrypted)
        self._tolerated = tolerated
        """Names that may be undefined, and are then empty; None for all."""
        self._read_secret = self._in_secret = False
        self._secret_expansions = 0
        self._reached: set[str] = set()
        """In the last object: the lines of each field that a secret went into."""
        self._unnamed: set[str] = set()
        self._budget = limits.EXPANDED_TEXT
        self.unknown: dict[str, str] = {}
        """In the last object: each variable whose value cannot be seen, and why."""
        self.undefined: set[str] = set()
        self.secrecy = Secrecy()

    def apply(self, found: Manifest) -> Any:
        """Give the object's body with its variables substituted. Raises BuildError."""
        self.unknown, self._reached = {}, set()
        body = found.body
        if "disabled" in (where(body).get(FLUX + "substitute") for where in (labels, annotations)):
            return body
        self._in_secret = found.id.group_kind == SECRET
        try:
            result = self._value(body, "key: ")
        except SubstitutionError as error:
            cause = f"substitution fails in {found.id}: {error}; write $${{...}} to keep it as text"
            raise BuildError(cause, found.at) from None
        for path in _NAMES:
            self._note_in_name(dig(body, *path), dig(result, *path))
        if self._reached:
            new = Counter(lines_of(result)) - Counter(lines_of(body))
            self.secrecy.note_lines(result, (one for one in new if one[1] in self._reached))
        return result

    def called(self, name: str) -> str:
        """Name a variable for a message. In a Secret, an odd name may be part of a password."""
        return "a variable in a Secret" if name in self._unnamed else f"the variable {name[:60]}"

    def _value(self, value: Any, lead: str) -> Any:
        if isinstance(value, dict):
            return {
                self._key(key) if "$" in key else key: self._value(item, "key: ")
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self._value(item, "- ") for item in value]
        if not isinstance(value, str) or ("${" not in value and "$$" not in value):
            return value
        so_far = self._secret_expansions
        result = self._scalar(value, lead)
        if self._secret_expansions > so_far:
            self._reached.update(line for _, line in lines_of(result))
        return result

    def _key(self, key: str) -> str:
        result = self._text(key)
        self._note_in_name(key, result)
        return result

    def _note_in_name(self, was: object, now: object) -> None:
        if was != now:
            self.secrecy.note_name(str(now))

    def _note_expansion(self, text: str) -> None:
        if self._read_secret and text:
            self.secrecy.substituted.add(text)
            self._secret_expansions += 1
        self._read_secret = False

    def _scalar(self, text: str, lead: str) -> Any:
        if _NEEDS_ESCAPES.search(text):
            return _parse(lead, self._text(as_json(text).decode()))
        if "\n" in text:  # a literal block
            return self._text(text)
        if _NEEDS_QUOTES.search(text):
            return _parse(lead, self._text("'" + text.replace("'", "''") + "'"))
        result = self._text(text)
        if _PLAINLY_TEXT.fullmatch(result):
            return result
        return OLD_BOOLEANS[result] if result in OLD_BOOLEANS else _parse(lead, result)

    def _text(self, text: str) -> str:
        result = substitute(text, self._look_up, self._note_expansion)
        self._budget -= len(result)
        if self._budget < 0:
            raise SubstitutionError("the result is too large")
        return result

    def _look_up(self, name: str, has_default: bool) -> str | Unknown:
        if name in self._known:
            self._read_secret |= name in self._variables.secret
            return self._known[name]
        if self._in_secret and not _CONVENTIONAL_NAME.fullmatch(name):
            self._unnamed.add(name)
        if name in self._encrypted:
            self.unknown[name] = f"is encrypted in {self._encrypted[name]}"
        elif self._variables.unseen:
            sources = " or ".join(self._variables.unseen)
            self.unknown[name] = f"may come from {sources}, whose content is not in the repository"
            if has_default:  # left as it is, `${CLAIM:-${APP}}` would make all claims one object
                self.unknown[name] += f"; {DEFAULT_USED}"
                return ""
        elif has_default:
            return ""
        elif self._tolerated is None or name in self._tolerated:
            self.undefined.add(name)
            return ""
        else:
            raise SubstitutionError(f"{self.called(name)} is not defined")
        return Unknown.VALUE


def _parse(lead: str, text: str) -> Any:
    try:
        (parsed,) = read_values(lead + text, "")
        (value,) = parsed.values() if isinstance(parsed, dict) else parsed
    except (InputError, ValueError):
        raise SubstitutionError("a value leaves the object invalid YAML") from None
    return value
