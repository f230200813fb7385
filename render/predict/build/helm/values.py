"""A release's values. Mirrors fluxcd/pkg chartutil.ChartValuesFromReferences."""

import base64
import copy
from collections.abc import Callable
from typing import Any, NamedTuple

from render.diagnostics import InputError
from render.digest import sha256
from render.flux.helm_release import HelmRelease, ValuesReference
from render.kube.kinds import SECRET
from render.kube.objects import Body, ObjectId, dig, is_sops_encrypted, mapping_at, scalars
from render.predict.build.helm import strvals
from render.predict.build.kustomize.postbuild.variables import is_filled_elsewhere
from render.predict.errors import BuildError
from render.yaml.reader import read_documents

Find = Callable[[ObjectId], Body | None]
UNSEEN_VALUE = "not-in-git"
"""Stands for the value of a `targetPath` that cannot be read."""


class Values(NamedTuple):
    merged: Body
    secrets: frozenset[str] = frozenset()
    """Each text and number that came from a Secret."""
    unseen: tuple[ValuesReference, ...] = ()
    """What Flux may well read, but Git does not show."""
    unseen_digest: str = ""
    """Changes with them, and with their ciphertext."""


def values_of(
    release: HelmRelease, find: Find, is_in_git: Callable[[ObjectId], bool] = lambda _: False
) -> Values:
    """Merge the values in Flux's order. Raises BuildError where helm-controller stops.

    An object that `find` lacks is missing if Git manages it. Any other is taken to be put on the
    cluster in another way.
    """
    inline = copy.deepcopy(release.values)
    merged: dict[str, Any] = {}
    secrets: set[str] = set()
    unseen: dict[ValuesReference, object] = {}
    for reference in release.values_from:
        source, body = reference.object, find(reference.object)
        text = _text_at(body, reference)
        if _is_unreadable(body, reference) if body else not is_in_git(source):
            unseen[reference] = text or mapping_at(body, "data")
            if reference.target_path:
                merged = _with_path_set(merge_maps(merged, inline), reference, UNSEEN_VALUE)
            continue
        if text is None:
            if reference.optional:
                continue
            what = f"has no key {reference.key}" if body else "does not exist"
            raise BuildError(f"its values come from {source}, which {what}")
        if reference.target_path:
            # The inline values are shared with the result, and change with it, as in Go.
            merged = _with_path_set(merge_maps(merged, inline), reference, text)
            read = _with_path_set({}, reference, text)
        else:
            read = read_values_file(text, f"{reference.key} in {source}")
            merged = merge_maps(merged, read)
        if source.group_kind == SECRET:
            secrets.update(scalars(read))
    digest = sha256(ascii(unseen).encode()) if unseen else ""
    return Values(merge_maps(merged, inline), frozenset(secrets), tuple(unseen), digest)


def merge_maps(under: Body, over: Body) -> dict[str, Any]:
    """Mirrors MergeMaps: mappings merge, and anything else replaces, null too."""
    merged = dict(under)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merge_maps(merged[key], value) if both else value
    return merged


def read_values_file(data: bytes | str, name: str) -> dict[str, Any]:
    """Mirrors Helm's ReadValues. Raises BuildError, which quotes nothing of the file."""
    try:
        documents = read_documents(data, name)
        values = documents[0].value_as_helm_reads_it() if documents else {}
    except InputError as error:
        at = error.diagnostics[0].at
        raise BuildError(f"{name} is not valid YAML{f' at line {at.line}' if at else ''}") from None
    if not isinstance(values, dict):
        raise BuildError(f"{name} is not a YAML mapping")
    return values


def _is_unreadable(body: Body, reference: ValuesReference) -> bool:
    """Tell whether Git hides the values. A generator's file can be encrypted too."""
    is_encrypted = is_sops_encrypted(body) or "ENC[AES256_GCM," in (_text_at(body, reference) or "")
    return is_encrypted or is_filled_elsewhere(body)


def _text_at(body: Body | None, reference: ValuesReference) -> str | None:
    text = dig(body, "data", reference.key)
    if reference.object.group_kind == SECRET:
        if (plain := dig(body, "stringData", reference.key)) is not None:
            return str(plain)
        try:
            return base64.b64decode(text).decode(errors="replace")
        except (TypeError, ValueError):
            return None
    return None if text is None else str(text)


def _with_path_set(values: dict[str, Any], reference: ValuesReference, text: str) -> dict[str, Any]:
    """Mirrors ReplacePathValue and ReplacePathLiteralValue."""
    is_quoted = text[:1] == text[-1:] and text[:1] in ("'", '"')
    if reference.literal:
        text = strvals.escaped(text)
    elif is_quoted:
        text = text.strip("'\"")
    try:
        line = f"{reference.target_path}={text}"
        strvals.parse_into(values, line, typed=not (reference.literal or is_quoted))
    except ValueError as error:
        what = f"{reference.key} in {reference.object} cannot be set at {reference.target_path}"
        raise BuildError(f"{what}: {error}") from None
    return values
