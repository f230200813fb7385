"""A secret: where its value comes from."""

from types import MappingProxyType
from typing import NamedTuple

from render.diagnostics import Code
from render.estate.model.checker import Field, Fields, SpecChecker

PASSWORD_LENGTH = 32

_SOURCES = ("copy", "filled", "external", "sops", "existing")


class Secret(NamedTuple):
    type: str | None
    sources: Fields
    """What is written under `copy`, `filled` and so on. Once it is checked, there is one."""
    retire: str | None = None
    metadata: Fields = MappingProxyType({})


def parse_secret(fields: Fields) -> Secret:
    sources = {name: fields[name] for name in _SOURCES if name in fields}
    return Secret(fields.get("type"), sources, fields.get("retire"), fields.get("metadata", {}))


def check_secret(check: SpecChecker, field: Field, secret: Secret) -> None:
    check.one_of(field, secret.sources, _SOURCES)
    if "external" in secret.sources:
        _check_external(check, (*field, "external"), secret.sources["external"])


def _check_external(check: SpecChecker, field: Field, external: Fields) -> None:
    if check.placement.damaged:
        return
    fetched = external.get("key") or external.get("data")
    if not (fetched or external.get("generate") or external.get("generator")):
        fix = "add one of: key, data, generate, generator"
        check.report(field, Code.MISSING_FIELD, "nothing says what the Secret holds", fix)
    elif fetched and "store" not in external:
        check.report(field, Code.MISSING_FIELD, "no store is named", "add store")
    if external.get("generate") and "refreshInterval" in external:
        cause = "each refresh would generate new passwords, and lose the old ones"
        check.report((*field, "refreshInterval"), Code.CONFLICT, cause, "remove refreshInterval")
    for key, form in external.get("generate", {}).items():
        here, length = (*field, "generate", key), form.get("length", PASSWORD_LENGTH)
        if key in external.get("data", ()):
            cause = f"the key '{key}' is both fetched and generated"
            check.report(here, Code.DUPLICATE, cause, "keep one", key=True)
        if form.get("digits", length // 4) + form.get("symbols", 0) > length:
            cause = f"the digits and symbols do not fit in {length} characters"
            check.report(here, Code.CONFLICT, cause, "raise length", key=True)
