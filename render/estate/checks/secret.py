"""Check a secret."""

from render.diagnostics import Code
from render.estate.checks.checker import SpecChecker
from render.estate.model.secret import SECRET_SOURCES, External, Secret
from render.yaml.reader import YamlPath


def check_secret(check: SpecChecker, field: YamlPath, secret: Secret) -> None:
    check.one_of(field, secret.written_sources, SECRET_SOURCES)
    if isinstance(secret.source, External) and not check.placement.damaged:
        _check_external(check, (*field, "external"), secret.source)


def _check_external(check: SpecChecker, field: YamlPath, external: External) -> None:
    is_fetched = external.entries or external.data
    if not (is_fetched or external.passwords or external.generator):
        fix = "add one of: key, data, generate, generator"
        check.report(field, Code.MISSING_FIELD, "nothing says what the Secret holds", fix)
    elif is_fetched and not external.store:
        check.report(field, Code.MISSING_FIELD, "no store is named", "add store")
    if external.passwords and external.refresh_interval:
        cause = "each refresh would generate new passwords, and lose the old ones"
        check.report((*field, "refreshInterval"), Code.CONFLICT, cause, "remove refreshInterval")
    for key, (length, digits, symbols) in external.passwords.items():
        here = (*field, "generate", key)
        if key in external.data:
            cause = f"the key '{key}' is both fetched and generated"
            check.report(here, Code.DUPLICATE, cause, "keep one", key=True)
        if (length // 4 if digits is None else digits) + symbols > length:
            cause = f"the digits and symbols do not fit in {length} characters"
            check.report(here, Code.CONFLICT, cause, "raise length", key=True)
