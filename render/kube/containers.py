"""A container's view of its claims: which folder of which claim each of its paths leads to."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from render.kube.databases import default_data_folder
from render.kube.objects import Body, dig, is_visible, list_at, pod_spec
from render.kube.stateful_sets import claim_templates, first_claims

_DATA_VARIABLE = re.compile(r"(?i)PGDATA|(.*[_.])?(data(_?(dir|directory|path|folder))?|db_?path)")
_DATA_OPTION = re.compile(r"(?i)(--?(?:[\w.-]*[.-])?(?:data-?(?:dir|path)|db-?path))[= ](/\S*)")


class ClaimPath(NamedTuple):
    claim: str
    folder: PurePosixPath
    """From the claim's root."""

    def is_within(self, other: "ClaimPath") -> bool:
        return self.claim == other.claim and self.folder.is_relative_to(other.folder)


class _Mount(NamedTuple):
    path: PurePosixPath
    place: ClaimPath | None
    """None for a volume that is no claim."""
    is_written: bool


class Container:
    def __init__(self, fields: Body, claims: dict[str, str]) -> None:
        """`claims` has the name of each claim, by the name of its volume."""
        self.name, self.image = str(dig(fields, "name")), str(dig(fields, "image"))
        self._env = {str(dig(x, "name")): dig(x, "value") for x in list_at(fields, "env")}
        words = (*list_at(fields, "command"), *list_at(fields, "args"))
        self._command_line = " ".join(map(str, words))
        self._has_unseen_env = bool(list_at(fields, "envFrom"))
        self.settings = f"{self._env} {self._command_line} {dig(fields, 'workingDir')}"
        """All that it is told in the manifest itself, as text to search."""
        self._mounts = [_mount(mount, claims) for mount in list_at(fields, "volumeMounts")]

    def written_mounts(self) -> Iterator[tuple[PurePosixPath, ClaimPath]]:
        """List where it mounts a claim for writing, and what of the claim it has there."""
        return ((one.path, one.place) for one in self._mounts if one.place and one.is_written)

    def resolve(self, path: PurePosixPath) -> ClaimPath | None:
        """Find the place on a claim that a path leads to. The innermost mount wins."""
        above = [mount for mount in self._mounts if path.is_relative_to(mount.path)]
        mount = max(above, key=lambda one: len(one.path.parts), default=None)
        if mount is None or mount.place is None:
            return None
        return ClaimPath(mount.place.claim, mount.place.folder / path.relative_to(mount.path))

    def path_of(self, place: ClaimPath) -> PurePosixPath | None:
        """Find a path that leads to a place on a claim."""
        for mount in self._mounts:
            if mount.place and place.is_within(mount.place):
                return mount.path / place.folder.relative_to(mount.place.folder)
        return None

    def data_folders(self) -> dict[str, PurePosixPath]:
        """Map each variable or option that names its data folder, such as PGDATA, to that path."""
        found = dict(_DATA_OPTION.findall(self._command_line))
        default = default_data_folder(self.image)
        if default and not (found or self._has_unseen_env):
            found.update([default])
        found |= {
            name: value for name, value in self._env.items() if _DATA_VARIABLE.fullmatch(name)
        }
        return {name: PurePosixPath(path) for name, path in found.items() if _is_known_path(path)}


def containers_of(workload: Body) -> list[Container]:
    """List a workload's containers. Those of a StatefulSet are its first Pod's."""
    pod = pod_spec(workload)
    claims = claims_by_volume(pod)
    claims.update(zip(claim_templates(workload), first_claims(workload), strict=True))
    return [Container(fields, claims) for fields in list_at(pod, "containers")]


def claims_by_volume(pod: Body) -> dict[str, str]:
    """Name the claim behind each of a Pod's volumes that has one."""
    return {
        str(dig(volume, "name")): str(name)
        for volume in list_at(pod, "volumes")
        if (name := dig(volume, "persistentVolumeClaim", "claimName"))
    }


def _mount(fields: Body, claims: dict[str, str]) -> _Mount:
    claim = claims.get(str(dig(fields, "name")))
    folder = PurePosixPath(str(dig(fields, "subPath") or dig(fields, "subPathExpr") or "."))
    place = ClaimPath(claim, folder) if claim else None
    return _Mount(PurePosixPath(str(dig(fields, "mountPath"))), place, not dig(fields, "readOnly"))


def _is_known_path(value: object) -> bool:
    return is_visible(value) and str(value).startswith("/") and "$(" not in str(value)
