"""The edits that we know to be valid. Under force, any other may delete the object."""

import re
from collections.abc import Mapping

from render.kube import kinds
from render.kube.data import data_kind, resized
from render.kube.fields import changed_fields, dotted, value_at
from render.kube.objects import Body, GroupKind, group_kind, is_unseen
from render.predict.apiserver.normal import normal
from render.yaml.reader import YamlPath

_CHECKED = ".*"
"""Any value, since `validation.py` and `updates.py` hold all that the API server checks."""
_AMOUNT = r"[0-9]*\.?[0-9]+[a-zA-Z]*"
# The API server reads some annotations of its own domain.
_METADATA = r"metadata\.(labels\b|annotations\b(?!\.(?!kubectl\.|app\.)[^/]*kubernetes\.io/)).*"
_CONTAINER = r"spec\.template\.spec\.(initContainers|containers)\[\d+\]\."
_SCHEMA = r"spec\.versions\[\d+\]\.schema\.openAPIV3Schema\."
_VALID: Mapping[GroupKind, Mapping[str, str]] = {
    kinds.CLAIM: {
        r"spec\.(accessModes|selector|volumeMode|storageClassName|volumeName).*": _CHECKED,
        r"spec\.(resources|dataSource).*": _CHECKED,
    },
    kinds.VOLUME: {
        r"spec\.capacity\.storage": f"(?=[1-9]){_AMOUNT}",
        r"spec\.persistentVolumeReclaimPolicy": "Retain|Delete|",
        r"spec\.mountOptions.*": _CHECKED,
    },
    kinds.STATEFUL_SET: {
        r"spec\.replicas": "[0-9]{0,9}",
        r"spec\.persistentVolumeClaimRetentionPolicy.*": _CHECKED,
        rf"spec\.template\.{_METADATA}": _CHECKED,
        rf"{_CONTAINER}image": r"\S+",
        rf"{_CONTAINER}(imagePullPolicy|(args|command)\[\d+\]|env\[\d+\]\.value)": _CHECKED,
        rf"{_CONTAINER}resources\.(requests|limits)\.(cpu|memory)": f"{_AMOUNT}|",
    },
    kinds.CRD: {rf"{_SCHEMA}(.*\.)?(description|properties\.[^.]+\.type)": _CHECKED},
}
"""Patterns of fields, each with one of its valid values. An absent value is the empty text."""


def unchecked_edits(live: Body, desired: Body) -> list[str]:
    """List the changed fields that something may refuse by a rule that we do not know."""
    kind, row = group_kind(live), data_kind(live)
    free = (_METADATA, "status.*", *map(re.escape, row.free_fields if row else ()))
    valid = {**dict.fromkeys(free, _CHECKED), **_VALID.get(kind, {})}
    grown = {_without_items(path) for path, shrinks in resized(live, desired) if not shrinks}
    old, new = (normal(b) if kind[0] in kinds.BUILT_IN_GROUPS else b for b in (live, desired))

    def is_valid(path: YamlPath) -> bool:
        name, value = dotted(path), value_at(desired, path)
        # A new type may clash with the field's default or its other keywords.
        if is_unseen(value) or (path[-1] == "type" and kind == kinds.CRD and value_at(old, path)):
            return False
        text = "" if value is None else str(value)
        return _without_items(name) in grown or any(
            re.fullmatch(field, name) and re.fullmatch(values, text, re.DOTALL)
            for field, values in valid.items()
        )

    return [dotted(path) for path in changed_fields(old, new) if not is_valid(path)]


def _without_items(path: str) -> str:
    return re.sub(r"\[[^]]*\]", "", path)
