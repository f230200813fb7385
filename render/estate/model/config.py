"""A config: values and files for a ConfigMap."""

import posixpath
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from render.kube.objects import Body


class ConfigFile(NamedTuple):
    key: str
    path: str
    """As written, from the spec's file."""


class Config(NamedTuple):
    values: Mapping[str, str]
    files: Sequence[ConfigFile]
    is_hashed: bool
    metadata: Body

    @property
    def keys(self) -> list[str]:
        return [*self.values, *(file.key for file in self.files)]


def parse_config(fields: Body) -> Config:
    return Config(
        values=fields.get("values", {}),
        files=[parse_config_file(entry) for entry in fields.get("files", ())],
        is_hashed=fields.get("hashed", True),
        metadata=fields.get("metadata", {}),
    )


def parse_config_file(entry: str) -> ConfigFile:
    """Read `path`, which is keyed by its base name, or `key=path`."""
    key, is_keyed, path = entry.partition("=")
    if is_keyed and "/" not in key:
        return ConfigFile(key, path)
    return ConfigFile(posixpath.basename(entry.replace("\\", "/")).removesuffix(".j2"), entry)
