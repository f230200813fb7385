"""What `render diff` and `render audit` share: delivering a report."""

import os
import sys
from collections.abc import Callable, Sequence
from shutil import get_terminal_size

from render.cli.boundary import say
from render.cli.options import Format
from render.diagnostics import Code, Position, refusal
from render.predict.report import as_github, as_json, as_markdown, as_text
from render.predict.report.as_text.terminal import Terminal
from render.predict.report.content import Report
from render.predict.report.spelling import one_line

_NARROWEST, _WIDEST = 40, 120


_WRITERS: dict[Format, Callable[[Report], str]] = {
    Format.TEXT: as_text.write,
    Format.MARKDOWN: as_markdown.write,
    Format.JSON: as_json.write,
    Format.GITHUB: as_github.write,
}


def copies_to_save(flags: Sequence[str] | None) -> list[tuple[Format, str]]:
    copies = []
    for flag in flags or ():
        name, _, file = flag.partition(":")
        if name.lower() not in tuple(Format) or not file:
            fix = f"write it like --save markdown:report.md; the formats are {', '.join(Format)}"
            raise refusal(None, Code.USAGE, f"--save '{flag}' is not FORMAT:FILE", fix)
        copies.append((Format(name.lower()), file))
    return copies


def deliver(report: Report, format: Format, copies: Sequence[tuple[Format, str]]) -> None:
    """All are written before any is delivered, so that a crash leaves no verdict behind."""
    on_terminal = format is Format.TEXT and sys.stdout.isatty()
    shown = _for_terminal(report) if on_terminal else _WRITERS[format](report)
    for text, file in [(_WRITERS[copy_format](report), file) for copy_format, file in copies]:
        _save(text, file)
    sys.stdout.write(shown)
    sys.stdout.flush()
    if format is not Format.GITHUB:  # which has them as annotations, in the same log
        for remark in report.remarks:
            say(one_line(f"note: {remark}"))


def _for_terminal(report: Report) -> str:
    colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    width = min(max(get_terminal_size().columns, _NARROWEST), _WIDEST)
    return as_text.write(report, Terminal(colour, width))


def _save(text: str, file: str) -> None:
    try:
        with open(file, "w", encoding="utf-8", newline="\n") as copy:
            copy.write(text)
    except OSError as error:
        cause = f"the report cannot be saved: {error.strerror}"
        raise refusal(Position(file), Code.UNWRITABLE, cause, "give --save another file") from None
