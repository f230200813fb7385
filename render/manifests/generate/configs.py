"""ConfigMaps whose names carry a hash of their content."""

import binascii
import json
import re
from collections.abc import Iterator

from render import limits
from render.diagnostics import Code, InputError, Problems, refusal
from render.digest import hashed_name
from render.estate.files import as_text
from render.estate.resolve import Resolved
from render.kube.marks import CONFIG
from render.manifests.item import Item, Names, generated, new_object, present, with_metadata
from render.manifests.templates.user_files import UserFile
from render.yaml.faults import find_conflict
from render.yaml.writer import KUSTOMIZE_MANGLES


def configs(resolved: Resolved, names: Names) -> Iterator[Item]:
    problems = Problems()
    for key in resolved.placement.project.configs:
        with problems:
            yield _config_map(resolved, key, names)
    problems.raise_any()


def _config_map(resolved: Resolved, key: str, names: Names) -> Item:
    placement = resolved.placement
    config = placement.project.configs[key]
    texts, binaries, size = dict(config.values), {}, 0
    for name, written in config.files:
        file = UserFile(placement, placement.path_of(written), names)
        if file.is_template and not name.endswith(".j2"):
            texts[name] = file.expand()
        elif (text := as_text(file.data)) is not None and not re.search(KUSTOMIZE_MANGLES, text):
            _refuse_conflict(text, file.shown)
            texts[name] = text
        else:
            binaries[name] = binascii.b2a_base64(file.data, newline=False).decode()
            size += len(file.data)
    size += sum(len(text.encode()) for text in texts.values())
    if size > limits.CONFIG_BYTES:
        raise refusal(
            placement.at("configs", key, key=True),
            Code.TOO_LARGE,
            f"config '{key}' has {size:,} bytes, and a ConfigMap holds 1 MiB",
            "split it, or put large files in an image or on a claim",
        )
    content = present(data=dict(sorted(texts.items())), binaryData=dict(sorted(binaries.items())))
    name, notes = key, {}
    if config.is_hashed:
        name, notes = hashed_name(key, json.dumps(content)), {CONFIG: key}
    body = new_object(placement, "v1", "ConfigMap", name, notes, **content)
    body = with_metadata(body, config.metadata)
    return generated(placement, body, "configs.yaml", "configs", key, key=key)


def _refuse_conflict(text: str, file: str) -> None:
    has_both_markers = "<<<<<<< " in text and re.search(r"(?ms)^<{7} .*^>{7} ", text)
    if has_both_markers and (conflict := find_conflict(text, file)):
        raise InputError(conflict)
