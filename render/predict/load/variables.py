"""The variables of a Kustomization's `postBuild`. Mirrors LoadVariables."""

import base64
import hashlib
import json
import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from render.kube.marks import IF_NOT_PRESENT
from render.kube.objects import Body, ObjectId, annotations, dig, list_at, mapping_at
from render.predict.load.faults import BuildError
from render.predict.tree import Concealed, Manifest

_NAME = re.compile(r"[_a-zA-Z][_a-zA-Z0-9]*")
_COPIED = re.compile(r"/(replicate-from|reflects)$")


class Removed(Enum):
    BY_THE_CHANGE = auto()
    """An object that the base applies and the head prunes: known not to exist."""


Find = Callable[[ObjectId], Manifest | Removed | None]


class Variables(NamedTuple):
    known: tuple[tuple[str, str], ...]
    """A value from a Secret is Concealed."""
    secret: frozenset[str]
    encrypted: tuple[tuple[str, str], ...]
    """Names whose values cannot be read, each with its source."""
    unseen: tuple[str, ...]
    """Sources that may define any other name."""
    always: bool

    @property
    def apply(self) -> bool:
        return bool(self.known or self.encrypted or self.unseen or self.always)


def sources_of(kustomization: Manifest) -> Iterator[tuple[ObjectId, bool]]:
    """Each `substituteFrom`, and whether it is optional."""
    for item in list_at(kustomization.body, "spec", "postBuild", "substituteFrom"):
        kind, name = str(dig(item, "kind")), str(dig(item, "name"))
        yield ObjectId("", kind, kustomization.id.namespace, name), dig(item, "optional") is True


def load_variables(kustomization: Manifest, find: Find) -> Variables | None:
    """None if nothing is substituted. Raises BuildError."""
    post_build = mapping_at(kustomization.body, "spec", "postBuild")
    if not post_build:
        return None
    known: dict[str, str] = {}
    encrypted: dict[str, str] = {}
    unseen = []
    for source, optional in sources_of(kustomization):
        found = find(source)
        if isinstance(found, Removed):
            if not optional:
                raise BuildError(f"it takes variables from {source}, which the change removes")
            continue
        if found is None or _is_filled_elsewhere(found.body):
            unseen.append(str(source))
            continue
        for name, value in _entries(found.body):
            if "ENC[" in value:
                known.pop(name, None)
                # The digest makes an edit show, and tells nothing of the plaintext.
                digest = hashlib.sha256(value.encode(errors="replace")).hexdigest()[:6]
                encrypted[name] = f"{source} (ciphertext {digest})"
            else:
                known[name] = value
    for name, value in mapping_at(post_build, "substitute").items():
        known[name] = _text(value)
    for name in (*known, *encrypted):
        if not _NAME.fullmatch(name):
            raise BuildError(f"'{name[:60]}' is not a valid name for a variable")
    variables = Variables(
        tuple(known.items()),
        frozenset(name for name, value in known.items() if isinstance(value, Concealed)),
        tuple(item for item in encrypted.items() if item[0] not in known),
        tuple(unseen),
        post_build.get("substituteStrategy") == "Always",
    )
    return variables if variables.apply else None


def _is_filled_elsewhere(body: Body) -> bool:
    is_empty_secret = body.get("kind") == "Secret" and not (
        body.get("data") or body.get("stringData")
    )
    return is_empty_secret or IF_NOT_PRESENT.on(body) or any(map(_COPIED.search, annotations(body)))


def _entries(body: Body) -> Iterator[tuple[str, str]]:
    is_secret = body.get("kind") == "Secret"
    entries = {name: _text(value) for name, value in mapping_at(body, "data").items()}
    if is_secret:
        entries = {name: _decoded(value) for name, value in entries.items()}
        entries |= {name: _text(value) for name, value in mapping_at(body, "stringData").items()}
    for name, value in entries.items():
        if name.startswith("sops_") and "sops_mac" in entries:
            continue  # the metadata of an encrypted env file
        yield name, Concealed(value) if is_secret else value


def _decoded(text: str) -> str:
    try:
        return _text(base64.b64decode(text, validate=True).decode(errors="replace"))
    except ValueError:
        return text if "ENC[" in text else ""


def _text(value: object) -> str:
    if isinstance(value, Concealed):
        return Concealed(value.replace("\n", ""))
    if isinstance(value, str):
        return value.replace("\n", "")
    return "" if value is None else json.dumps(value)
