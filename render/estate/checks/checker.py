"""What all checks share."""

from collections.abc import Collection, Iterable

from render.diagnostics import Code, Problems, suggest
from render.estate.model.values import check_quantity
from render.estate.placement import Placement
from render.yaml.reader import YamlPath


class SpecChecker:
    def __init__(self, placement: Placement, problems: Problems) -> None:
        self.placement = placement
        self.project = placement.project
        self.problems = problems

    def report(self, field: YamlPath, code: Code, cause: str, fix: str, key: bool = False) -> None:
        self.problems.add(self.placement.at(*field, key=key), code, cause, fix)

    def warn(self, field: YamlPath, code: Code, cause: str, fix: str, key: bool = False) -> None:
        self.problems.warn(self.placement.at(*field, key=key), code, cause, fix)

    def refers(self, field: YamlPath, name: str, noun: str, known: Collection[str]) -> bool:
        """Report a name that is not among those known, and say whether it is."""
        if name not in known and name not in self.placement.damaged:
            cause = f"Project '{self.project.name}' has no {noun} '{name}'"
            fix = f"declare it under {noun}s"
            if noun == "secret":
                fix += ", with 'existing: true' if something else creates it"
            self.report(field, Code.UNKNOWN_REFERENCE, cause, suggest(name, known, fix))
        return name in known

    def config_or_secret(self, field: YamlPath, config: str | None, secret: str | None) -> None:
        """Check what the fields `config` and `secret` below `field` name."""
        if config is not None:
            self.refers((*field, "config"), config, "config", self.project.configs)
        if secret is not None:
            self.refers((*field, "secret"), secret, "secret", self.project.secrets)

    def one_of(self, field: YamlPath, written: Collection[str], choices: Iterable[str]) -> None:
        """Check that just one of some fields is written."""
        given = [choice for choice in choices if choice in written]
        if len(given) > 1:
            cause = f"{' and '.join(given)} exclude each other"
            fix = "keep one; in an override, set the other to null"
            self.report(field, Code.CONFLICT, cause, fix)
        elif not given and not self.placement.damaged:
            fix = f"add one of: {', '.join(choices)}"
            self.report(field, Code.MISSING_FIELD, "nothing says where this comes from", fix)

    def fits(self, field: YamlPath, what: str, name: str, limit: int, key: bool = True) -> None:
        """Check the length of an object's name."""
        if len(name) > limit:
            cause = f"the {what} '{name}' would have {len(name)} characters; {limit} is the most"
            self.report(field, Code.BAD_NAME, cause, f"shorten it by {len(name) - limit}", key)

    def quantity(self, field: YamlPath, text: str, resource: str) -> None:
        if fault := check_quantity(text, resource):
            self.report(field, *fault)
