"""Findings that share a cause and a fix, which a report explains once."""

from collections.abc import Iterable
from dataclasses import dataclass

from render.diagnostics import Position
from render.predict.verdict import Finding, Severity
from render.text import plural


@dataclass(frozen=True, slots=True)
class Group:
    findings: tuple[Finding, ...]

    @property
    def first(self) -> Finding:
        return self.findings[0]

    @property
    def clusters(self) -> list[str]:
        return list(dict.fromkeys(finding.cluster for finding in self.findings))

    @property
    def is_one_object(self) -> bool:
        """The same object from the same file, though perhaps on several clusters."""
        return len({(finding.id, finding.at) for finding in self.findings}) == 1

    @property
    def subject(self) -> str:
        return str(self.first.id) if self.is_one_object else plural(len(self.findings), "object")

    @property
    def places(self) -> dict[Position | None, list[str]]:
        """The objects by the place that they come from. `CLUSTER:` tells several clusters apart."""
        places: dict[Position | None, list[str]] = {}
        is_mixed = len(self.clusters) > 1
        for finding in self.findings:
            name = f"{finding.cluster}:{finding.id}" if is_mixed else str(finding.id)
            places.setdefault(finding.at, []).append(name)
        return places


def grouped(findings: Iterable[Finding], *, errors_too: bool) -> list[Group]:
    """In the order of each group's first finding. A change's errors are accepted one by one."""
    alike: dict[object, list[Finding]] = {}
    for found in findings:
        stands_alone = found.severity is Severity.ERROR and not errors_too
        cause = (found.code, found.severity, found.message, found.fix, found.intended)
        alike.setdefault(found if stands_alone else cause, []).append(found)
    return [Group(tuple(group)) for group in alike.values()]
