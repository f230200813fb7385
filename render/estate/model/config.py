"""A config: values and files for a ConfigMap."""

import re

from render.diagnostics import Code
from render.estate.bundle import split_config_file
from render.estate.model.checker import Field, Fields, SpecChecker


def config_keys(config: Fields) -> list[str]:
    return [*config.get("values", ()), *(split_config_file(f)[0] for f in config.get("files", ()))]


def check_config(check: SpecChecker, field: Field, config: Fields) -> None:
    seen = {*config.get("values", ())}
    for number, entry in enumerate(config.get("files", ())):
        key, here = split_config_file(entry)[0], (*field, "files", number)
        fix = "give the file a key of its own, as key=path"
        if key in seen:
            check.report(here, Code.DUPLICATE, f"the config has the key '{key}' twice", fix)
        elif not re.fullmatch(r"\.?[-\w][-.\w]{0,251}", key, re.ASCII):
            cause = f"'{key}' is not a ConfigMap key, which has only letters, digits, - _ and ."
            check.report(here, Code.BAD_NAME, cause, fix)
        seen.add(key)
