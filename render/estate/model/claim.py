"""A claim: storage with a durability."""

from collections.abc import Sequence
from typing import NamedTuple

from render.estate.model.backup import ClaimBackup, Dump, parse_claim_backup
from render.kube.marks import Durability
from render.kube.objects import Body


class Claim(NamedTuple):
    name: str
    size: str
    durability: Durability
    class_name: str | None
    access_modes: Sequence[str]
    binding: Body
    """`volumeName` and `dataSourceRef`, as Kubernetes takes them."""
    create_only: bool
    dump: Dump | None
    wants_backup: bool
    backup: ClaimBackup
    retire: str | None
    metadata: Body
    release: str | None = None
    """The release whose chart makes it. Such a claim is backed up, but not rendered."""

    @property
    def binds_to_node(self) -> bool:
        return not any(mode.endswith("Many") for mode in self.access_modes)

    @property
    def binds_to_pod(self) -> bool:
        return "ReadWriteOncePod" in self.access_modes


def parse_claim(name: str, fields: Body) -> Claim:
    durability = Durability(fields["durability"])
    backup = fields.get("backup", True)
    return Claim(
        name=name,
        size=fields["size"],
        durability=durability,
        class_name=fields.get("className"),
        access_modes=fields.get("accessModes", ("ReadWriteOnce",)),
        binding={key: fields[key] for key in ("volumeName", "dataSourceRef") if key in fields},
        create_only=fields.get("createOnly", False),
        dump=Dump(**fields["dump"]) if "dump" in fields else None,
        wants_backup=durability.has_backups and backup is not False,
        backup=parse_claim_backup(backup if isinstance(backup, dict) else {}),
        retire=fields.get("retire"),
        metadata=fields.get("metadata", {}),
    )
