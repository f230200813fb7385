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
    savers: tuple[ObjectId, ...] | None = None
    """The objects in Git that back it up. None where that was not asked."""
    holds_backups: bool = False

    @property
    def protection(self) -> str:
        safe = "protected" if self.owner else "unmanaged"
        return ", ".join(self.risks) or self.disposable or safe

    @property
    def backup(self) -> str:
        """Say in a few words whether anything backs it up."""
        if self.holds_backups:
            return "holds backups"
        if not self.savers:
            return "" if self.savers is None or self.disposable else "no backup seen"
        text = "backed up by " + ", ".join(f"{saver.kind}/{saver.name}" for saver in self.savers)
        return f"{text}; last backup: {self.last_backup}" if self.last_backup else text

    def masked(self, secrets: SecretValues) -> "Holding":
        size = self.size and secrets.mask_value(self.size, [self.id])
        id, owner = secrets.mask_id(self.id), self.owner and secrets.mask_id(self.owner)
        savers = self.savers and tuple(map(secrets.mask_id, self.savers))
        return replace(self, id=id, size=size, owner=owner, savers=savers)
