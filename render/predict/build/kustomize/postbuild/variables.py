"""The variables of a Kustomization's `postBuild`. Mirrors LoadVariables."""

import re
from typing import NamedTuple

from render.digest import sha256
from render.flux.kustomization import Kustomization
from render.flux.markers import IF_NOT_PRESENT
from render.kube.entries import entries_of, entry_text
from render.kube.fillers import copy_source
from render.kube.objects import Body, ObjectId, mapping_at
from render.predict.build.builder import Absent, BuildContext
from render.predict.errors import BuildError

_NAME = re.compile(r"[_a-zA-Z][_a-zA-Z0-9]*")


class Variables(NamedTuple):
    known: tuple[tuple[str, str], ...]
    secret: frozenset[str]
    """The names of those whose values come from a Secret."""
    encrypted: tuple[tuple[str, str], ...]
    """Names whose values cannot be read, each with its source."""
    unseen: tuple[str, ...]
    """Sources that may define any other name."""
    always: bool

    @property
    def apply(self) -> bool:
        return bool(self.known or self.encrypted or self.unseen or self.always)


def load_variables(spec: Kustomization, context: BuildContext) -> Variables | None:
    """Gather the variables. None if nothing is substituted. Raises BuildError."""
    known: dict[str, str] = {}
    encrypted: dict[str, str] = {}
    from_secrets = set()
    readable, unseen = _sources(spec, context)
    for source, body in readable:
        for name, value in entries_of(body).items():
            if "ENC[" in value:
                known.pop(name, None)
                # The digest makes an edit show, and tells nothing of the plaintext.
                digest = sha256(value.encode(errors="replace"))[:6]
                encrypted[name] = f"{source} (ciphertext {digest})"
            else:
                known[name] = value.replace("\n", "")
                if source.kind == "Secret":
                    from_secrets.add((name, known[name]))
    for name, value in spec.substitute.items():
        known[name] = entry_text(value).replace("\n", "")
    for name in (*known, *encrypted):
        if not _NAME.fullmatch(name):
            raise BuildError(f"'{name}' is not a valid name for a variable")
    secret_names = frozenset(
        name
        for name, value in known.items()
        if (name, value) in from_secrets or context.secrecy.is_in(value)
    )
    still_encrypted = tuple((name, where) for name, where in encrypted.items() if name not in known)
    variables = Variables(
        tuple(known.items()), secret_names, still_encrypted, tuple(unseen), spec.always_substitutes
    )
    return variables if variables.apply else None


def _sources(
    spec: Kustomization, context: BuildContext
) -> tuple[list[tuple[ObjectId, Body]], list[str]]:
    """Find the sources to read, and name those whose values Git does not show."""
    readable, unseen = [], []
    for source, optional in spec.substitute_from:
        found = context.find(source)
        if isinstance(found, Absent):
            if not optional:
                raise BuildError(f"it takes variables from {source}, which the change removes")
        elif found is None:
            unseen.append(str(source))
        elif is_filled_elsewhere(found.body):
            unseen.append(str(source))
            # What a ConfigMap was created with is a better guess than a variable's default.
            if _is_seeded(found.body):
                readable.append((source, found.body))
        else:
            readable.append((source, found.body))
    return readable, unseen


def is_filled_elsewhere(body: Body) -> bool:
    is_empty_secret = body.get("kind") == "Secret" and not (
        body.get("data") or body.get("stringData")
    )
    return is_empty_secret or IF_NOT_PRESENT.on(body) or bool(copy_source(body))


def _is_seeded(body: Body) -> bool:
    values = mapping_at(body, "data").values()
    return body.get("kind") == "ConfigMap" and IF_NOT_PRESENT.on(body) and all(values)
