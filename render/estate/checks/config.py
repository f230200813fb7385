"""Check a config."""

import re

from render.diagnostics import Code
from render.estate.checks.checker import SpecChecker
from render.estate.model.config import Config
from render.yaml.reader import YamlPath


def check_config(check: SpecChecker, field: YamlPath, config: Config) -> None:
    seen = set(config.values)
    for number, (key, _) in enumerate(config.files):
        here = (*field, "files", number)
        fix = "give the file a key of its own, as key=path"
        if key in seen:
            check.report(here, Code.DUPLICATE, f"the config has the key '{key}' twice", fix)
        elif not re.fullmatch(r"\.?[-\w][-.\w]{0,251}", key, re.ASCII):
            cause = f"'{key}' is not a ConfigMap key, which has only letters, digits, - _ and ."
            check.report(here, Code.BAD_NAME, cause, fix)
        seen.add(key)
