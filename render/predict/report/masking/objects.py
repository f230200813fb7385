"""Mask Secrets' values in objects, while a diff still shows which of them changed.

Each value gives way to a numbered token. Equal values get equal tokens, so that lines compare as
the real ones would; the numbers are taken out again before anything is shown.
"""

import json
import re
from typing import Any

from render.diagnostics import InputError
from render.kube.objects import Body, ObjectId, dig, object_id
from render.predict.report.masking.values import SecretValues, is_ordinary
from render.predict.secrecy import Keys
from render.predict.verdict import Verdict
from render.yaml.reader import read_values
from render.yaml.writer import dump_all

TOKEN = re.compile(r"hiddenValue\d+Token")

_PUBLIC_FIELDS = frozenset({"apiVersion", "kind", "metadata", "type", "immutable"})
_METADATA = frozenset(
    {"name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences"}
)
_IDENTITY = (("apiVersion",), ("kind",), ("metadata", "name"), ("metadata", "namespace"))
_DATA_FIELDS = frozenset({"data", "binarydata", "stringdata"})
# Annotations in which tools keep a copy of the whole object, or of its token.
_COPIES = (
    "last-applied-configuration",
    "last-applied",
    "kapp.k14s.io/original",
    "objectset.rio.cattle.io/applied",
    "openshift.io/token-secret.value",
)
_CIPHERTEXT = r"ENC\[[A-Z0-9_]+,data:[^\]]*\]"
_OPENS_A_SECRET = r"""kind[\\"'\s]*:(?:\s*&\S+)?[\\"'\s]*Secret\b|stringData[\\"']*\s*:"""
_HAS_DATA = r"""(?i)(?<!meta)data[\\"'\s]*:"""
_DEEPEST_TEXT = 4


def values_hidden_in(body: Body) -> list[Any]:
    """List the values that a report hides in an object for the place where they stand."""
    masker = Masker(SecretValues(Verdict()))
    masker._mapping(body, 0)
    return [json.loads(content) for content in masker._tokens]


class Masker:
    def __init__(self, secrets: SecretValues) -> None:
        self._secrets = secrets
        self._tokens: dict[str, str] = {}
        self._hidden = 0

    def mask(self, body: Body) -> Any:
        """Give a copy that is safe to print."""
        return self._known_values(self._mapping(body, 0), object_id(body), ())

    def name(self, text: str) -> str:
        return self._secrets.mask_name(text)

    def _known_values(self, value: Any, id: ObjectId, keys: Keys) -> Any:
        """Mask by value, in what masking by place has left."""
        if isinstance(value, dict):
            return {
                self._secrets.mask_name(key, self._token): self._known_values(
                    item, id, (*keys, key)
                )
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self._known_values(item, id, keys) for item in value]
        masked = self._known_values_in(str(value), id, keys)
        return value if masked == str(value) else masked

    def _known_values_in(self, text: str, id: ObjectId, keys: Keys) -> str:
        if keys in _IDENTITY:
            return self._secrets.mask_name(text, self._token)
        parts = re.split(f"({TOKEN.pattern})", text)
        if len(parts) == 1:
            return self._secrets.mask_field(text, id, keys, self._token)
        # Masking by place has written this text anew, so its lines are no longer known.
        parts[::2] = (self._secrets.mask_value(part, [id], self._token) for part in parts[::2])
        return "".join(parts)

    def _token(self, value: Any) -> str:
        self._hidden += 1
        content = json.dumps(value, sort_keys=True, default=str)
        return self._tokens.setdefault(content, f"hiddenValue{len(self._tokens)}Token")

    def _keys_only(self, value: Any) -> Any:
        if isinstance(value, dict):
            stray = _values_among_keys(value)
            return {self._token(k) if k in stray else k: self._token(v) for k, v in value.items()}
        return value if value is None else self._token(value)

    def _value(self, value: Any, depth: int) -> Any:
        """`depth` counts the strings that were parsed as YAML on the way here."""
        if isinstance(value, dict):
            return self._mapping(value, depth)
        if isinstance(value, list):
            return [self._value(item, depth) for item in value]
        if isinstance(value, str):
            return self._text(value, depth)
        return value

    def _mapping(self, mapping: Body, depth: int) -> dict[str, Any]:
        is_secret = str(mapping.get("kind")).lower() == "secret"
        # A nested `kind: Secret` is often only a reference, whose other fields are no secret.
        is_whole = "metadata" in mapping
        masked = {}
        for key, value in mapping.items():
            if key == "stringData" or (
                is_secret and (key not in _PUBLIC_FIELDS if is_whole else _is_data(key))
            ):
                shown = self._token(value) if key == "sops" else self._keys_only(value)
            elif is_secret and key == "metadata" and isinstance(value, dict):
                misplaced = {k: self._keys_only(v) for k, v in value.items() if k not in _METADATA}
                shown = self._mapping(value, depth) | misplaced
            elif key.endswith(_COPIES) or (key == "sops" and dig(value, "mac")):
                shown = self._token(value)
            elif key == "patch" and _may_patch_a_secret(mapping):
                shown = self._patch(value, dig(mapping, "target", "kind") is not None, depth)
            else:
                shown = self._value(value, depth)
            masked[key] = shown
        return masked

    def _text(self, text: str, depth: int) -> str:
        if ("stringData" in text or "Secret" in text) and re.search(_HAS_DATA, text):
            text = self._manifests_in(text, depth)
        if "ENC[" in text:
            text = re.sub(_CIPHERTEXT, lambda found: self._token(found[0]), text)
        return text

    def _manifests_in(self, text: str, depth: int) -> str:
        """Text that may hold a Secret: a chart's extra manifests, a script, a template."""
        documents = _parsed(text, depth)
        if documents is None:
            return self._token(text) if re.search(_OPENS_A_SECRET, text) else text
        before = self._hidden
        masked = self._value(documents, depth + 1)
        return dump_all(masked) if self._hidden > before else text

    def _patch(self, patch: Any, is_aimed: bool, depth: int) -> Any:
        """A patch need not say what it patches: its target does, or nothing does."""
        documents = _parsed(patch, depth) if isinstance(patch, str) else [patch]
        if documents is None:
            return self._token(patch)
        before = self._hidden
        masked = [
            [self._operation(step, is_aimed, depth + 1) for step in document]
            if isinstance(document, list)
            else self._overlay(document, is_aimed, depth + 1)
            for document in documents
        ]
        if not isinstance(patch, str):
            return masked[0]
        return dump_all(masked) if self._hidden > before else patch

    def _operation(self, step: Any, is_aimed: bool, depth: int) -> Any:
        if not isinstance(step, dict) or "value" not in step:
            return self._value(step, depth)
        path = str(step.get("path"))
        field = path.removeprefix("/").partition("/")[0]
        if _is_data(field) or path.endswith(_COPIES) or (is_aimed and field not in _PUBLIC_FIELDS):
            return self._value(step, depth) | {"value": self._keys_only(step["value"])}
        return self._value(step, depth)

    def _overlay(self, overlay: Any, is_aimed: bool, depth: int) -> Any:
        masked = self._value(overlay, depth)
        if isinstance(overlay, dict) and (is_aimed or overlay.get("kind") != "ConfigMap"):
            masked |= {k: self._keys_only(v) for k, v in overlay.items() if _is_data(k)}
        return masked


def _values_among_keys(data: Body) -> set[str]:
    """A slip makes a value a key: `{user:admin}`, or a line of a certificate in an env file."""
    invalid = {key for key in data if not re.fullmatch(r"[\w.-]+", key)}
    bare = {key for key, value in data.items() if value in (None, "", "=", "PQ==")}  # PQ== is "="
    return invalid | {key for key in bare if invalid or not (key.isupper() or is_ordinary(key))}


def _is_data(field: str) -> bool:
    return field.lower() in _DATA_FIELDS


def _may_patch_a_secret(entry: Body) -> bool:
    """A target's kind is a regular expression; any that is not one plain name may match."""
    kind = dig(entry, "target", "kind")
    return "target" in entry and (kind in (None, "Secret") or not str(kind).isalnum())


def _parsed(text: str, depth: int) -> list[Any] | None:
    """None unless the text is YAML collections throughout."""
    if depth >= _DEEPEST_TEXT:
        return None
    try:
        documents = read_values(text, "")
    except InputError:
        return None
    return documents if all(isinstance(found, dict | list) for found in documents) else None
