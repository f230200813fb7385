"""Text in, however an editor saved it, and text out for people."""

import json

from render.diagnostics import Code, Position, refusal


def decode(data: bytes, file: str, errors: str = "strict") -> str:
    """The text without its byte order mark, and with LF line ends."""
    try:
        text = data.decode(json.detect_encoding(data), errors)  # YAML's rule is JSON's
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, "replace")
        cause = f"the file is not valid {error.encoding.upper()}"
        at = position_in(before, len(before), file)
        raise refusal(at, Code.ENCODING, cause, "save it with the encoding UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def position_in(text: str, offset: int, file: str) -> Position:
    return Position(file, text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))


def printable(text: str) -> str:
    """Users' text with control characters spelled out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
