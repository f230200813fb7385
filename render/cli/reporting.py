"""What `render diff` and `render audit` share: delivering a report."""

import os
import sys
from collections.abc import Sequence
from enum import StrEnum
from importlib import import_module
from typing import TYPE_CHECKING

from render.cli.boundary import say
from render.kube.diagnostics import Code, Position, refusal
from render.predict.report.spelling import inert_in_log, one_line

if TYPE_CHECKING:
    from render.predict.report.content import Report

_NARROWEST, _WIDEST = 40, 120


class Format(StrEnum):
    """Each has a module render.predict.report.as_NAME, with a function `write`."""

    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"
    GITHUB = "github"


def copies_to_save(flags: Sequence[str] | None) -> list[tuple[Format, str]]:
    copies = []
    for flag in flags or ():
        name, _, file = flag.partition(":")
        if name.lower() not in tuple(Format) or not file:
            fix = f"write it like --save markdown:report.md; the formats are {', '.join(Format)}"
            raise refusal(None, Code.USAGE, f"--save '{flag}' is not FORMAT:FILE", fix)
        copies.append((Format(name.lower()), file))
    return copies


def deliver(report: "Report", format: Format, copies: Sequence[tuple[Format, str]]) -> None:
    for copy_format, file in copies:
        _save(_written(report, copy_format), file)
    on_terminal = format is Format.TEXT and sys.stdout.isatty()
    sys.stdout.write(_for_terminal(report) if on_terminal else _written(report, format))
    sys.stdout.flush()
    if format is not Format.GITHUB:  # which has them as annotations, in the same log
        for remark in report.remarks:
            say(inert_in_log(one_line(f"note: {remark}")))


def _written(report: "Report", format: Format) -> str:
    text: str = import_module(f"render.predict.report.as_{format}").write(report)
    return text


def _for_terminal(report: "Report") -> str:
    from shutil import get_terminal_size

    from render.predict.report import as_text

    colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    width = min(max(get_terminal_size().columns, _NARROWEST), _WIDEST)
    return as_text.write(report, as_text.Terminal(colour, width))


def _save(text: str, file: str) -> None:
    try:
        with open(file, "w", encoding="utf-8", newline="\n") as copy:
            copy.write(text)
    except OSError as error:
        cause = f"the report cannot be saved: {error.strerror}"
        raise refusal(Position(file), Code.UNWRITABLE, cause, "give --save another file") from None
