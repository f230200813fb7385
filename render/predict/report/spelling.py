"""Users' text, spelt so that it stays text on a terminal, in a workflow's log and in Markdown."""

import re
from collections.abc import Sequence

from render.text import printable

_PLAIN_WORD = r"(?!.*www\b)[^\W_]+(?:[-.,'][^\W_]+)*"
_WORD = r"""(?P<open>[("']*)(?:`(?P<quoted>[^`]+)`|(?P<word>\S+?))(?P<close>[)"'.,:;?]*)(?!\S)"""


def one_line(text: str) -> str:
    return text if text.isprintable() else printable(text).replace("\n", "\\n")


def some(names: Sequence[str], most: int = 3) -> str:
    """Name the first few, and count the rest."""
    rest = len(names[most:])
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest else "")


def inert_in_log(line: str) -> str:
    """A runner obeys `::` at the start of a line, after any blanks, and `##[` anywhere in one."""
    if line.lstrip().startswith("::"):
        line = line.replace(":", "\\x3a", 1)
    return line.replace("##[", "##\\x5b")


def code(text: str) -> str:
    """A Markdown code span."""
    text = one_line(text)
    if "`" not in text and text.strip():
        return f"`{text}`"
    ticks = "`" * (_longest_ticks(text) + 1)
    return f"{ticks} {text} {ticks}"


def cell(text: str) -> str:
    """A code span in a table, where renderers disagree on how to escape a bar."""
    return code(text.replace("|", "\\x7c"))


def html_code(text: str) -> str:
    """Code inside a line of HTML, where Markdown is not read."""
    escaped = one_line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return f"<code>{escaped}</code>"


def prose(text: str) -> str:
    """Markdown for the middle of a line. Whatever is not a plain word becomes code.

    Backslashes would not do: a forge finds mentions, links and emoji after it has read them.
    """
    return re.sub(_WORD, _word, one_line(" ".join(text.split())))


def _word(match: re.Match[str]) -> str:
    word = match["word"]
    if word and re.fullmatch(_PLAIN_WORD, word, re.IGNORECASE):
        return match[0]
    return match["open"] + code(word or match["quoted"]) + match["close"]


def fenced(lines: list[str], language: str) -> str:
    body = "\n".join(lines)
    fence = "`" * max(3, _longest_ticks(body) + 1)
    return f"{fence}{language}\n{body}\n{fence}"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
