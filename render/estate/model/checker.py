"""What all checks share. They find what a schema cannot: references and fields at odds."""

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from render.diagnostics import Code, Problems, suggest
from render.estate.model.values import check_quantity

if TYPE_CHECKING:
    from render.estate.placement import Placement

Fields = Mapping[str, Any]
Field = tuple[str | int, ...]

LONGEST_CRON_JOB = 52


class SpecChecker:
    def __init__(self, placement: "Placement", problems: Problems) -> None:
        self.placement = placement
        self.project = placement.project
        self.problems = problems

    def report(self, field: Field, code: Code, cause: str, fix: str, key: bool = False) -> None:
        self.problems.add(self.placement.at(*field, key=key), code, cause, fix)

    def warn(self, field: Field, code: Code, cause: str, fix: str, key: bool = False) -> None:
        self.problems.warn(self.placement.at(*field, key=key), code, cause, fix)

    def refers(self, field: Field, name: str, noun: str, known: Collection[str]) -> bool:
        if name not in known and name not in self.placement.damaged:
            cause = f"Project '{self.project.name}' has no {noun} '{name}'"
            fix = f"declare it under {noun}s"
            if noun == "secret":
                fix += ", with 'existing: true' if something else creates it"
            self.report(field, Code.UNKNOWN_REFERENCE, cause, suggest(name, known, fix))
        return name in known

    def sources(self, field: Field, fields: Fields) -> None:
        project = self.project
        for noun in ("claim", "config", "secret"):
            if noun in fields:
                self.refers((*field, noun), fields[noun], noun, getattr(project, noun + "s"))

    def one_of(self, field: Field, fields: Fields, choices: Iterable[str]) -> None:
        given = [choice for choice in choices if choice in fields]
        if len(given) > 1:
            cause = f"{' and '.join(given)} exclude each other"
            fix = "keep one; in an override, set the other to null"
            self.report(field, Code.CONFLICT, cause, fix)
        elif not given and not self.placement.damaged:
            fix = f"add one of: {', '.join(choices)}"
            self.report(field, Code.MISSING_FIELD, "nothing says where this comes from", fix)

    def fits(self, field: Field, what: str, name: str, limit: int, key: bool = True) -> None:
        if len(name) > limit:
            cause = f"the {what} '{name}' would have {len(name)} characters; {limit} is the most"
            self.report(field, Code.BAD_NAME, cause, f"shorten it by {len(name) - limit}", key)

    def quantity(self, field: Field, text: str, resource: str) -> None:
        if fault := check_quantity(text, resource):
            self.report(field, *fault)
