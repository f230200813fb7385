"""The variables of a Kustomization's `postBuild`. Mirrors LoadVariables."""

import re
from typing import NamedTuple

from render.digest import sha256
from render.flux.kustomization import Kustomization
from render.flux.markers import IF_NOT_PRESENT
from render.kube.entries import entries_of, entry_text
from render.kube.fillers import copy_source
from render.kube.objects import Body, mapping_at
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
    unseen, from_secrets = [], set()
    for source, optional in spec.substitute_from:
        found = context.find(source)
        if isinstance(found, Absent):
            if not optional:
                raise BuildError(f"it takes variables from {source}, which the change removes")
            continue
        if found is None or is_filled_elsewhere(found.body):
            unseen.append(str(source))
        # What a ConfigMap was created with is a better guess than a variable's default.
        if found is None or (is_filled_elsewhere(found.body) and not _is_seeded(found.body)):
            continue
        for name, value in entries_of(found.body).items():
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
    variables = Variables(
        tuple(known.items()),
        frozenset(
            name
            for name, value in known.items()
            if (name, value) in from_secrets or context.secrecy.is_in(value)
        ),
        tuple(item for item in encrypted.items() if item[0] not in known),
        tuple(unseen),
        spec.always_substitutes,
    )
    return variables if variables.apply else None


def is_filled_elsewhere(body: Body) -> bool:
    is_empty_secret = body.get("kind") == "Secret" and not (
        body.get("data") or body.get("stringData")
    )
    return is_empty_secret or IF_NOT_PRESENT.on(body) or bool(copy_source(body))


def _is_seeded(body: Body) -> bool:
    values = mapping_at(body, "data").values()
    return body.get("kind") == "ConfigMap" and IF_NOT_PRESENT.on(body) and all(values)
