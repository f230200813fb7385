"""Quantities and schedules: values whose mistakes deserve more than a pattern's refusal."""

import re
from functools import lru_cache

from render.kube.diagnostics import Code
from render.kube.quantities import ONE, parse_quantity

Fault = tuple[Code, str, str]

_MACROS = ("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_FIELDS: tuple[tuple[str, int, int, tuple[str, ...]], ...] = (
    ("minute", 0, 59, ()),
    ("hour", 0, 23, ()),
    ("day of the month", 1, 31, ()),
    ("month", 1, 12, _MONTHS),
    ("day of the week", 0, 6, _DAYS),
)
_LONGEST_MONTHS = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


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
        return Code.BAD_QUANTITY, f"'{text}' is no amount of cpu", fix
    return None


def _lacks_unit(text: str, amount: int) -> bool:
    return not amount or (text[-1].isdigit() and amount < 1_000_000 * ONE)


def _respell(text: str) -> str | None:
    match = re.fullmatch(r"([0-9]+(?:[.,][0-9]{1,2})?)\s*([kmgtp])i?b?", text, re.IGNORECASE)
    return match and f"did you mean '{match[1].replace(',', '.')}{match[2].upper()}i'?"


@lru_cache(maxsize=1024)
def check_schedule(text: str) -> Fault | None:
    """Mirrors robfig/cron's ParseStandard, which the API server uses."""
    if text in _MACROS or re.fullmatch(r"@every ([0-9]+[hms])+", text):
        return None
    words = text.lower().split()
    if "tz=" in text.lower():
        fix = "remove the zone, and set spec.timeZone with a patch"
        return Code.BAD_SCHEDULE, "Kubernetes refuses a time zone inside a schedule", fix
    if len(words) != len(_FIELDS) or not text.isascii():
        fix = 'give minute, hour, day, month and weekday, such as "0 7 * * 1", or write "@daily"'
        return Code.BAD_SCHEDULE, f"{text!a} is not a schedule of five fields", fix
    chosen = []
    for word, (field, low, high, names) in zip(words, _FIELDS, strict=True):
        ranges = [_range(part, low, high, names) for part in word.split(",")]
        if not all(ranges):
            fix = f"use {low} to {high}, * or a range, each with an optional /step"
            sunday = "; Sunday is 0" if names is _DAYS else ""
            return Code.BAD_SCHEDULE, f"'{word}' is not a valid {field}", fix + sunday
        chosen.append([number for numbers in ranges for number in numbers])
    if words[4] in "*?" and min(chosen[2]) > max(_LONGEST_MONTHS[m - 1] for m in chosen[3]):
        return Code.BAD_SCHEDULE, f"'{text}' never comes", "choose a day that the month has"
    return None


def _range(part: str, low: int, high: int, names: tuple[str, ...]) -> range:
    """The numbers that one part of a list stands for; none if it is malformed."""
    for number, name in enumerate(names, low):
        part = re.sub(rf"(?<![\w/]){name}\b", str(number), part)
    match = re.fullmatch(r"(?:[*?]|([0-9]{1,4})(?:-([0-9]{1,4}))?)(?:/([0-9]{1,4}))?", part)
    if not match:
        return range(0)
    first, last, step = match.groups()
    start = int(first or low)
    end = int(last or (high if step or not first else first))
    valid = low <= start and end <= high and int(step or 1) > 0
    return range(start, end + 1, int(step or 1)) if valid else range(0)
