"""A piece of data that an audit found."""

from dataclasses import dataclass, replace

from render.kube.objects import ObjectId
from render.predict.report.masking.values import SecretValues
from render.predict.verdict import FindingCode


@dataclass(frozen=True, slots=True)
class Holding:
    cluster: str
    id: ObjectId
    size: str | None
    owner: ObjectId | None
    """What applies or made it. None for data on a live cluster that nothing in Git manages."""
    risks: tuple[FindingCode, ...]
    disposable: str | None = None
    """Why it may go: retired, reconstructible or ephemeral."""
    last_backup: str | None = None
    """A time, or `never`."""

    @property
    def protection(self) -> str:
        safe = "protected" if self.owner else "unmanaged"
        return ", ".join(self.risks) or self.disposable or safe

    @property
    def state(self) -> str:
        state = self.protection
        return f"{state}; last backup: {self.last_backup}" if self.last_backup else state

    def masked(self, secrets: SecretValues) -> "Holding":
        size = self.size and secrets.mask_value(self.size, [self.id])
        id, owner = secrets.mask_id(self.id), self.owner and secrets.mask_id(self.owner)
        return replace(self, id=id, size=size, owner=owner)
