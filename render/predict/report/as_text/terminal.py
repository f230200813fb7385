"""Colour, wrap and align text for a terminal."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from render.predict.report.spelling import one_line

BOLD, DIM, RED, GREEN, YELLOW, CYAN = "1", "2", "31", "32", "33", "36"


@dataclass(frozen=True, slots=True)
class Terminal:
    colour: bool = False
    width: int | None = None
    """None leaves lines whole, for a pipe or a log."""

    def paint(self, text: str, *styles: str) -> str:
        text = one_line(text)
        return f"\x1b[{';'.join(styles)}m{text}\x1b[0m" if self.colour else text

    def paragraph(self, lead: str, text: str, indent: str | None = None) -> Iterator[str]:
        """Wrap text after `lead`. Further lines start with `indent`, or with as many blanks."""
        if indent is None:
            indent = " " * len(lead)
        for line in map(one_line, text.split("\n")):
            if self.width is None or len(lead + line) <= self.width:
                yield lead + line
            else:
                yield from textwrap.wrap(
                    line,
                    self.width,
                    initial_indent=lead,
                    subsequent_indent=indent,
                    break_long_words=False,
                    break_on_hyphens=False,
                )
            lead = indent


PIPE = Terminal()


def aligned(rows: Sequence[Sequence[str]], to_the_right: Sequence[int] = ()) -> list[str]:
    """Lay rows out as an indented table. `to_the_right` lists the columns of numbers."""
    rows = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = [">" if number in to_the_right else "<" for number in range(len(widths))]
    return ["  " + "  ".join(map("{:{}{}}".format, row, sides, widths)) for row in rows]
