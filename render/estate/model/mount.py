"""A mount: a volume at a path in a container."""

from enum import StrEnum
from typing import NamedTuple

from render.kube.objects import Body

UNLIMITED = "unlimited"


class MountSource(StrEnum):
    CLAIM = "claim"
    CONFIG = "config"
    SECRET = "secret"
    SCRATCH = "scratch"
    NFS = "nfs"
    HOST_PATH = "hostPath"
    EXISTING_CLAIM = "existingClaim"


MOUNT_SOURCES = tuple(source.value for source in MountSource)


class Mount(NamedTuple):
    path: str
    source: MountSource | None
    """None for a mount that only names its `volume`."""
    value: str
    """What is written under the source: a name, a size, an export or a path."""
    volume: str | None
    sub_path: str | None
    read_only: bool | None
    """None if it is not given."""
    in_memory: bool

    @property
    def claim(self) -> str | None:
        """Name the claim or the claim template that it mounts, whoever makes it."""
        is_claim = self.source in (MountSource.CLAIM, MountSource.EXISTING_CLAIM)
        return self.value if is_claim else None

    @property
    def is_of_project(self) -> bool:
        """Say whether it names one of the Project's claims, configs and secrets."""
        return self.source in (MountSource.CLAIM, MountSource.CONFIG, MountSource.SECRET)


def parse_mount(path: str, fields: Body) -> Mount:
    source = next((name for name in MOUNT_SOURCES if name in fields), None)
    return Mount(
        path=path,
        source=MountSource(source) if source else None,
        value=fields[source] if source else "",
        volume=fields.get("volume"),
        sub_path=fields.get("subPath"),
        read_only=fields.get("readOnly"),
        in_memory=fields.get("memory", False),
    )
