"""The shell scripts of backups and restores, and the ConfigMap that holds them for a Project."""

from collections.abc import Iterable
from enum import StrEnum
from functools import cache
from importlib.resources import files

from render.estate.placement import Placement
from render.kube.objects import Body
from render.manifests.item import new_object

VOLUME = "script"
_FOLDER = "/mnt/backup-script"
MOUNT = {"name": VOLUME, "mountPath": _FOLDER}


class Script(StrEnum):
    BACKUP = "backup.sh"
    RESTORE = "restore.sh"
    DUMP = "dump.sh"

    @property
    def path(self) -> str:
        """Where a container finds it."""
        return f"{_FOLDER}/{self}"


_PARTS = {
    Script.BACKUP: ("common", "room", "databases", "holds", "save"),
    Script.RESTORE: ("common", "restore"),
    Script.DUMP: ("dump",),
}


@cache
def text_of(script: Script) -> str:
    folder = files(__package__) / "scripts"
    return "".join((folder / f"{part}.sh").read_text(encoding="utf-8") for part in _PARTS[script])


def config_map(placement: Placement, scripts: Iterable[Script]) -> Body:
    data = {script.value: text_of(script) for script in sorted(scripts)}
    return new_object(placement, "v1", "ConfigMap", _name(placement), data=data)


def volume(placement: Placement) -> Body:
    return {"name": VOLUME, "configMap": {"name": _name(placement)}}


def _name(placement: Placement) -> str:
    """Projects may share a namespace, so each names its own."""
    return f"{placement.project.name}-backup-script"
