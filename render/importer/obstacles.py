"""What a Kustomization's objects and files hold that a Project would lose, or would leak."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from render.importer.carried import LAST_APPLIED, but, is_placeholder, without
from render.importer.originals import STAYS, Obstacle, Original
from render.kube import kinds
from render.kube.entries import entries_of
from render.kube.objects import Body, dig, is_ciphertext, mapping_at
from render.predict.report.masking.objects import values_hidden_in
from render.yaml.search import read_loosely

_CIPHERTEXT = re.compile(rb"ENC\[[A-Z0-9_]+,data:")
_EXPRESSION = re.compile(r".*(\$\{.+\}|\{\{.+\}\}|<<.+>>).*")
"""A value that Flux, a chart or a ResourceSet fills in."""


def find_obstacle(original: Original) -> Obstacle | None:
    checks = (_image_markers, _encrypted_inputs, _made_secrets, _nested_secrets, _copied_secrets)
    found = chain.from_iterable(check(original) for check in checks)
    return original.obstacle or next(found, None)


def _image_markers(original: Original) -> Iterator[Obstacle]:
    """Find image automation. It could update a spec, but nothing would render that."""
    marked = [file for file in original.files.values() if file.lines_that_flux_updates()]
    if original.own_file and original.own_file.lines_that_flux_updates(original.manifest.at):
        marked.append(original.own_file)
    for file in marked:
        cause = f"Flux's image automation updates {file.path}, and cannot update a Project"
        yield Obstacle(cause, f"{STAYS}; or remove the $imagepolicy markers, and use Renovate")


def _encrypted_inputs(original: Original) -> Iterator[Obstacle]:
    """Find the patches and generators' files that Flux decrypts before kustomize reads them."""
    for path, file in original.files.items():
        if path not in original.resources and _CIPHERTEXT.search(file.content):
            cause = f"kustomize reads the encrypted file {path}, which a Project cannot"
            yield Obstacle(cause, f"{STAYS}, or write the whole Secret as one SOPS file")


def _made_secrets(original: Original) -> Iterator[Obstacle]:
    """Find Secrets whose values Flux makes. As `filled`, they would be empty on a new cluster."""
    for name, found in chain(original.before_substitution.items(), original.objects.items()):
        if not is_placeholder(found.body):
            continue
        values = [*entries_of(found.body).values(), *mapping_at(found.body, "data").values()]
        if any("ENC[" in str(value) for value in values):
            cause = f"{name} has an encrypted file as a value, which a Project cannot"
            yield Obstacle(cause, f"{STAYS}, or write the whole Secret as one SOPS file")
        if original.before_substitution and any("${" in str(value) for value in values):
            cause = f"{name} is made of variables, and a Project's Secret cannot be"
            yield Obstacle(cause, f"{STAYS}, or make it a SOPS file or an ExternalSecret")


def _nested_secrets(original: Original) -> Iterator[Obstacle]:
    for found in (original.manifest, *original.objects.values()):
        if found.id.group_kind not in (kinds.SECRET, kinds.CRD) and _holds_secret(found.body):
            cause = f"{found.id} has a Secret's value inside it, and a spec never holds one"
            yield Obstacle(cause, f"{STAYS}, or move that Secret to a SOPS file")


def _holds_secret(body: Body) -> bool:
    """Whether a report would hide one of its values, and that value can be read."""
    if not re.search("(?i)secret|stringData|patch", repr(body)):
        return False
    hidden = values_hidden_in(but(without(body, {LAST_APPLIED}), "sops"))
    return any(
        value not in (None, "")
        and not is_ciphertext(value)
        and not _EXPRESSION.fullmatch(str(value))
        for value in _leaves(hidden)
    )


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _copied_secrets(original: Original) -> Iterator[Obstacle]:
    """Find the `replacements` and `vars` that carry a Secret's value into another object."""
    for path, file in original.files.items():
        if path in original.resources or b"fieldpath" not in file.content.lower():
            continue
        if any(_reads_secret(document) for document, _ in read_loosely(file.content, path)):
            cause = f"kustomize copies a Secret's value into another object, by {path}"
            yield Obstacle(cause, "have that object refer to the Secret instead")


def _reads_secret(value: Any) -> bool:
    """Whether a replacement or a var in here may take its value from a Secret's data."""
    if isinstance(value, str):  # an inline transformer
        documents = read_loosely(value, "") if "\n" in value else []
        return any(_reads_secret(each) for each, _ in documents if not isinstance(each, str))
    if isinstance(value, list):
        return any(map(_reads_secret, value))
    if not isinstance(value, dict):
        return False
    fields = _lower_keys(value)
    source = _lower_keys(fields.get("source") or fields.get("objref"))
    field = source.get("fieldpath") or dig(_lower_keys(fields.get("fieldref")), "fieldpath")
    if source.get("kind") in (None, "Secret") and re.match(r"\.?(data|stringData)\b", str(field)):
        return True
    return any(map(_reads_secret, value.values()))


def _lower_keys(value: Any) -> dict[str, Any]:
    """Give a mapping with its keys in lower case, since Go matches a field's name in any."""
    return {key.lower(): item for key, item in mapping_at(value).items()}
