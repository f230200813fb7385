"""Quantities and ports: values whose mistakes deserve more than a pattern's refusal."""

import re
from collections.abc import Sequence
from functools import lru_cache

from render.diagnostics import Code
from render.kube.quantities import ONE, parse_quantity

Fault = tuple[Code, str, str]


@lru_cache(maxsize=1024)
def check_quantity(text: str, resource: str) -> Fault | None:
    amount = parse_quantity(text)
    counts_bytes = resource == "memory" or resource.endswith("storage")
    if amount is None:
        example = "512Mi or 20Gi" if counts_bytes else "250m or 2"
        fix = _respell(text) if counts_bytes else None
        return Code.BAD_QUANTITY, f"'{text}' is not a quantity", fix or f"write it like {example}"
    if counts_bytes and text.endswith(("m", "u", "n")):
        cause = f"'{text}' of {resource} counts fractions of a byte: 'm' means thousandths"
        return Code.BAD_QUANTITY, cause, f"did you mean '{text[:-1]}Mi'?"
    if counts_bytes and _lacks_unit(text, amount) and (amount or resource == "storage"):
        cause = f"'{text}' of {resource} is less than a megabyte"
        return Code.BAD_QUANTITY, cause, "give it a unit and a size, such as 512Mi or 20Gi"
    if resource == "cpu" and text[-1] in "ikMGTPE":
        fix = "write cores or thousandths of one, such as 2 or 250m"
        return Code.BAD_QUANTITY, f"'{text}' is not an amount of cpu", fix
    return None


def _lacks_unit(text: str, amount: int) -> bool:
    return not amount or (text[-1].isdigit() and amount < 1_000_000 * ONE)


def _respell(text: str) -> str | None:
    match = re.fullmatch(r"([0-9]+(?:[.,][0-9]{1,2})?)\s*([kmgtp])i?b?", text, re.IGNORECASE)
    return match and f"did you mean '{match[1].replace(',', '.')}{match[2].upper()}i'?"


def is_port_number(text: str) -> bool:
    return bool(re.fullmatch(r"[1-9][0-9]{0,4}", text)) and int(text) < 65536


def one_or_many(written: str | Sequence[str]) -> Sequence[str]:
    return [written] if isinstance(written, str) else written
