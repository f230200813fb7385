"""A Pod's volumes, gathered from the mounts of its containers."""

from collections import defaultdict
from collections.abc import Collection

from render.digest import hashed_name
from render.estate.model.checker import Fields
from render.estate.model.mount import UNLIMITED
from render.manifests.item import Data, Names, present

_fits_label = frozenset("abcdefghijklmnopqrstuvwxyz0123456789-").__contains__


class PodVolumes:
    def __init__(self, names: Names, claim_templates: Collection[str], has_defaults: bool) -> None:
        self._has_defaults = has_defaults
        self._names = names
        self._claim_templates = claim_templates
        self._sources: dict[str, Data] = {}
        self._scratch_paths: dict[str, str] = {}
        self.clashes: list[str] = []
        """The names that mounts gave to volumes of different sources."""

    def listed(self) -> list[Data]:
        return [{"name": name, **source} for name, source in self._sources.items()]

    def mount(self, path: str, mount: Fields) -> Data:
        """The container's entry for a mount, whose volume is added if it is new."""
        is_projected = "config" in mount or "secret" in mount
        read_only = mount.get("readOnly", self._has_defaults and is_projected)
        name = self._add(path, mount)
        return present(name=name, mountPath=path, subPath=mount.get("subPath"), readOnly=read_only)

    def _add(self, path: str, mount: Fields) -> str:
        if mount.get("claim") in self._claim_templates:
            return str(mount["claim"])
        name, source = _volume(path, mount, self._names)
        if "volume" in mount:
            name = str(mount["volume"])
            if source and self._sources.setdefault(name, source) != source:
                self.clashes.append(name)
            return name
        if len(name) > 63 or name[-1] == "-" or not all(map(_fits_label, name)):
            name = hashed_name("".join(filter(_fits_label, name.lower())), name, 63)
        # Two paths can give one name, and two containers can mount different things at one path.
        while self._sources.setdefault(name, source) != source or (
            "scratch" in mount and self._scratch_paths.setdefault(name, path) != path
        ):
            name = hashed_name(name, path, 63)
        return name


def default_volume_name(path: str, mount: Fields) -> str:
    """Of a mount that names none, where that name is valid and free."""
    return _volume(path, mount, Names(defaultdict(str), defaultdict(str)))[0]


def _volume(path: str, mount: Fields, names: Names) -> tuple[str, Data]:
    if claim := mount.get("claim") or mount.get("existingClaim"):
        return f"claim-{claim}", {"persistentVolumeClaim": {"claimName": claim}}
    if config := mount.get("config"):
        return f"config-{config}", {"configMap": {"name": names.configs[config]}}
    if secret := mount.get("secret"):
        return f"secret-{secret}", {"secret": {"secretName": names.secrets[secret]}}
    place = path.replace("/", "-")
    if size := mount.get("scratch"):
        medium = "Memory" if mount.get("memory") else None
        empty = present(medium=medium, sizeLimit=None if size == UNLIMITED else size)
        return f"scratch{place}", {"emptyDir": empty}
    if export := mount.get("nfs"):
        server, _, folder = export.partition(":/")
        return f"nfs{place}", {"nfs": {"server": server, "path": f"/{folder}"}}
    if "hostPath" in mount:
        return f"node{place}", {"hostPath": {"path": mount["hostPath"]}}
    return "", {}
