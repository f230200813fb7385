"""A Pod's volumes, gathered from the mounts of its containers."""

import re
from collections.abc import Collection

from render.digest import hashed_name
from render.estate.model.mount import UNLIMITED, Mount, MountSource
from render.kube.objects import Body
from render.manifests.item import Names, present

_LONGEST_NAME = 63
_VALID_NAME = re.compile(r"[-a-z0-9]{0,62}[a-z0-9]")


class PodVolumes:
    def __init__(self, names: Names, claim_templates: Collection[str], has_defaults: bool) -> None:
        self._has_defaults = has_defaults
        self._names = names
        self._claim_templates = claim_templates
        self._sources: dict[str, Body] = {}
        self._scratch_paths: dict[str, str] = {}
        self.clashes: list[str] = []
        """The names that mounts gave to volumes of different sources."""

    def listed(self) -> list[Body]:
        return [{"name": name, **source} for name, source in self._sources.items()]

    def mount(self, mount: Mount) -> Body:
        """Give the container's entry for a mount, and add its volume if that is new."""
        read_only = mount.read_only
        if read_only is None:
            is_projected = mount.source in (MountSource.CONFIG, MountSource.SECRET)
            read_only = self._has_defaults and is_projected
        name = self._add(mount)
        return present(name=name, mountPath=mount.path, subPath=mount.sub_path, readOnly=read_only)

    def _add(self, mount: Mount) -> str:
        if mount.source is MountSource.CLAIM and mount.value in self._claim_templates:
            return mount.value
        source = _source(mount, self._names)
        if mount.volume:
            if source and self._sources.setdefault(mount.volume, source) != source:
                self.clashes.append(mount.volume)
            return mount.volume
        name = default_volume_name(mount)
        if not _VALID_NAME.fullmatch(name):
            name = hashed_name(re.sub("[^-a-z0-9]", "", name.lower()), name, _LONGEST_NAME)
        while not self._take(name, source, mount):
            name = hashed_name(name, mount.path, _LONGEST_NAME)
        return name

    def _take(self, name: str, source: Body, mount: Mount) -> bool:
        """Take a name, unless another source has it, or scratch space at another path."""
        if self._sources.setdefault(name, source) != source:
            return False
        if mount.source is MountSource.SCRATCH:
            return self._scratch_paths.setdefault(name, mount.path) == mount.path
        return True


def default_volume_name(mount: Mount) -> str:
    """Name the volume of a mount that names none, where that name is valid and free."""
    if mount.claim:
        return f"claim-{mount.claim}"
    if mount.source is None:
        return ""
    if mount.is_of_project:
        return f"{mount.source}-{mount.value}"
    prefix = "node" if mount.source is MountSource.HOST_PATH else mount.source.value
    return prefix + mount.path.replace("/", "-")


def _source(mount: Mount, names: Names) -> Body:
    match mount.source:
        case MountSource.CLAIM | MountSource.EXISTING_CLAIM:
            return {"persistentVolumeClaim": {"claimName": mount.value}}
        case MountSource.CONFIG:
            return {"configMap": {"name": names.configs[mount.value]}}
        case MountSource.SECRET:
            return {"secret": {"secretName": names.secrets[mount.value]}}
        case MountSource.SCRATCH:
            size = None if mount.value == UNLIMITED else mount.value
            return {"emptyDir": present(medium=mount.in_memory and "Memory", sizeLimit=size)}
        case MountSource.NFS:
            server, _, folder = mount.value.partition(":/")
            return {"nfs": {"server": server, "path": f"/{folder}"}}
        case MountSource.HOST_PATH:
            return {"hostPath": {"path": mount.value}}
        case None:
            return {}
