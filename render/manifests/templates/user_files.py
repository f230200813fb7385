"""A file that a spec names, raw or a template, read as text or as YAML."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from render.diagnostics import Code, InputError, Position, Problems, refusal
from render.estate.documents.manifest_shape import CUSTOM_RESOURCE, MANIFEST
from render.estate.documents.specs import refuse_slips
from render.estate.placement import Placement
from render.kube.data import DATA_KINDS
from render.kube.kinds import BUILT_IN_GROUPS, CLUSTER_SCOPED, HELM_RELEASE, SECRET
from render.kube.objects import Body, dig, group_kind, is_ciphertext, list_at
from render.manifests.item import Names, Origin
from render.text import decode
from render.yaml.reader import Document, Shape, read_documents

Locate = Callable[..., Position]

_RULED_KINDS = {
    (group, kind.lower()): kind
    for group, kind in (*CLUSTER_SCOPED, *DATA_KINDS, HELM_RELEASE, SECRET)
}


class UserFile:
    def __init__(self, placement: Placement, path: str, names: Names) -> None:
        self.path = path
        self.shown = placement.layers.project.pin + path
        self.is_template = path.endswith(".j2")
        self.data = placement.bundle.files[path]
        self._placement = placement
        self._names = names

    def expand(self) -> str:
        """Give a template's output, as plain text."""
        from render.manifests.templates.expand import expand_text

        return expand_text(decode(self.data, self.shown), self.shown, self._context())

    def values(self, shape_of: Callable[[Document], Shape]) -> list[tuple[Any, Locate]]:
        """Read each YAML document, with a way to find the line behind any path in it."""
        text = decode(self.data, self.shown)
        if not self.is_template:
            documents = read_documents(text, self.shown)
            if not text.isascii():
                for document in documents:
                    refuse_slips(document)
            return [(d.value(shape_of(d)), lambda *path, d=d: d.at(path)) for d in documents]
        from render.manifests.templates.expand import YamlExpansion

        output = YamlExpansion(text, self.shown, self._context())
        try:
            return [
                (output.restore(d.value(shape_of(d))), lambda *path, d=d: output.trace(d.at(path)))
                for d in read_documents(output.text, self.shown)
            ]
        except InputError as error:
            traced = (d._replace(at=d.at and output.trace(d.at)) for d in error.diagnostics)
            raise InputError(*traced) from None

    def objects(self) -> list[tuple[Body, Origin]]:
        """Read its Kubernetes objects, with lists unpacked."""
        if not self.data.strip():
            fix = "restore its objects, or stop listing it"
            raise refusal(Position(self.shown, 1, 1), Code.BAD_MANIFEST, "the file is empty", fix)
        problems = Problems()
        found: list[tuple[Body, Origin]] = []
        for value, locate in self.values(shape_of_object):
            with problems:
                found += _unpack(value, locate, ())
        problems.raise_any()
        return found

    def _context(self) -> Body:
        return {
            **self._placement.context,
            "secrets": dict(self._names.secrets),
            "configs": dict(self._names.configs),
        }


def shape_of_object(document: Document) -> Shape:
    if document.text_at("kind") == "List":
        return Shape(keys={"items": Shape(rest=CUSTOM_RESOURCE)})
    group = (document.text_at("apiVersion") or "").rpartition("/")[0]
    return MANIFEST if group in BUILT_IN_GROUPS else CUSTOM_RESOURCE


def _unpack(
    value: Any, locate: Locate, path: tuple[str | int, ...]
) -> Iterator[tuple[Body, Origin]]:
    kind = dig(value, "kind")
    if isinstance(kind, str) and kind.endswith("List") and "items" in value:
        for number, item in enumerate(list_at(value, "items")):
            yield from _unpack(item, locate, (*path, "items", number))
        return
    if str(dig(value, "apiVersion")).startswith("kustomize.config.k8s.io/"):
        cause, fix = "a kustomization file is not an object", "list the files that it names instead"
        raise refusal(locate(*path), Code.BAD_MANIFEST, cause, fix)
    for field in (("apiVersion",), ("kind",), ("metadata", "name")):
        text = dig(value, *field)
        if not text or not isinstance(text, str):
            cause = f"this is not a Kubernetes object: it has no {'.'.join(field)}"
            raise refusal(locate(*path), Code.BAD_MANIFEST, cause, "add it")
        if is_ciphertext(text):
            cause = f"{'.'.join(field)} is encrypted, so Flux cannot build the object"
            fix = "encrypt only the values: sops --encrypted-regex '^(data|stringData)$'"
            raise refusal(locate(*path, *field), Code.BAD_MANIFEST, cause, fix)
    _refuse_misspelling(value, lambda *field: locate(*path, *field))
    for name, wanted in (("namespace", str), ("labels", dict), ("annotations", dict)):
        if not isinstance(value["metadata"].get(name), wanted | None):
            cause = f"metadata.{name} must be {'text' if wanted is str else 'a mapping'}"
            raise refusal(locate(*path, "metadata", name), Code.BAD_MANIFEST, cause, "correct it")
    yield value, lambda: locate(*path)


def _refuse_misspelling(body: Body, locate: Locate) -> None:
    """Refuse a kind in the wrong case: it would slip past the rules, and then stop Flux."""
    group, kind = group_kind(body)
    meant = _RULED_KINDS.get((group, kind.lower()), kind)
    if meant != kind or not re.fullmatch("[A-Za-z][-A-Za-z0-9]*", kind):
        fix = f"did you mean '{meant}'?" if meant != kind else "use only ASCII letters and digits"
        raise refusal(locate("kind"), Code.BAD_MANIFEST, f"'{kind}' is not a kind", fix)
    name = body["metadata"]["name"]
    pattern = "[^/%]+" if group.startswith("rbac.") else "[a-z0-9]([-.:a-z0-9]{0,251}[a-z0-9])?"
    if not re.fullmatch(pattern, name):
        fix = "use lower-case letters, digits, '-' and '.', with a letter or digit at each end"
        raise refusal(
            locate("metadata", "name"), Code.BAD_NAME, f"'{name}' is not a valid name", fix
        )
