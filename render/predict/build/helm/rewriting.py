"""Change the code in a chart's templates, to ask helm what it has no flag for."""

import re
from collections.abc import Callable

from render.predict.build.helm.chart import Chart

_ACTION = re.compile(rb"\{\{.*?\}\}", re.DOTALL)
_QUOTED = rb"""(?:"(?:\\.|[^"\\])*"|`[^`]*`)"""
_NOW = re.compile(rb"%b|/\*.*?\*/|(?<![\w.$])(now)\b" % _QUOTED, re.DOTALL)
_LATER = b'(dateModify "+10000h1m1s" now)'
"""Another year, month, day, hour, minute and second."""


def rewritten(chart: Chart, word: bytes, rewrite: Callable[[bytes], bytes]) -> Chart:
    """Pass each `{{ action }}` through `rewrite`, in the templates that have the word."""
    files = {
        path: _ACTION.sub(lambda action: rewrite(action[0]), content)
        for path, content in chart.files.items()
        if "templates/" in path and word in content
    }
    return chart if files.items() <= chart.files.items() else chart.with_files(files)


def at_another_time(chart: Chart) -> Chart:
    """Move the clock, so that a second run differs in all that depends on it."""

    def later(found: re.Match[bytes]) -> bytes:
        return _LATER if found[1] else found[0]

    return rewritten(chart, b"now", lambda action: _NOW.sub(later, action))
