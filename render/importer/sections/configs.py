"""ConfigMaps."""

import base64
import contextlib
import re

from render.estate.files import canonical
from render.importer.carried import users_metadata
from render.importer.draft import Draft
from render.kube import kinds, marks
from render.kube.objects import Body, annotations, is_sops_encrypted, mapping_at, object_id
from render.manifests.item import present

_READ_BY_OTHERS = rb"render/v1|toolkit\.fluxcd\.io/v"
"""A file with these would be taken for a spec, or for a manifest of the repository."""


def add_configs(draft: Draft) -> None:
    for body in draft.find(kinds.CONFIG_MAP):
        name = object_id(body).name
        key = str(annotations(body).get(marks.CONFIG, name))
        files = _files(body)
        if is_sops_encrypted(body) or "." in key or not draft.takes(("configs", key), body):
            continue
        values = {k: v for k, v in mapping_at(body, "data").items() if k not in files}
        paths = [
            draft.file(f"config/{key}/{file}", content, body) for file, content in files.items()
        ]
        hashed = {"hashed": False} if key == name else {}
        draft.put(
            "configs", key, hashed | present(values=values, files=paths) | users_metadata(body)
        )
        draft.keys.setdefault(kinds.CONFIG_MAP, {})[name] = key


def _files(body: Body) -> dict[str, bytes]:
    """Give the keys that read better as files, and that come back from a checkout as they are."""
    files = {
        key: text.encode(errors="replace")
        for key, text in mapping_at(body, "data").items()
        if isinstance(text, str) and "\n" in text.strip()
    }
    for key, text in mapping_at(body, "binaryData").items():
        with contextlib.suppress(ValueError):
            files[key] = base64.b64decode(str(text))
    return {
        key: content
        for key, content in files.items()
        if re.fullmatch(r"\w[-.\w]*(?<!\.j2)", key, re.ASCII)
        and canonical(content) == content
        and not re.search(_READ_BY_OTHERS, content)
    }
