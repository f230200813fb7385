"""Cron schedules, as a CronJob reads them."""

import re
from datetime import date
from functools import lru_cache
from itertools import pairwise

from render.diagnostics import Code
from render.estate.model.values import Fault

_MACROS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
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
_STARS = {"*", "?", "*/1", "?/1"}
_TWO_LEAP_YEARS = range(date(2024, 1, 1).toordinal(), date(2029, 1, 1).toordinal())


@lru_cache(maxsize=1024)
def check_schedule(text: str) -> Fault | None:
    """Mirrors robfig/cron's ParseStandard, which the API server uses."""
    if text in _MACROS or re.fullmatch(r"@every ([0-9]{1,18}[hms])+", text):
        return None
    words = text.lower().split()
    if "tz=" in text.lower():
        fix = "remove the zone; a workload takes spec.timeZone, and the Platform backup.timeZone"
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
    is_any_weekday = not _STARS.isdisjoint(words[4].split(","))
    if is_any_weekday and min(chosen[2]) > max(_LONGEST_MONTHS[m - 1] for m in chosen[3]):
        return Code.BAD_SCHEDULE, f"'{text}' never runs", "choose a day that the month has"
    return None


@lru_cache(maxsize=1024)
def longest_gap(schedule: str) -> int:
    """The most seconds between two runs of a valid schedule."""
    if schedule.startswith("@every"):
        parts = re.findall("([0-9]+)([hms])", schedule)
        return max(1, sum(int(count) * 60 ** "smh".index(unit) for count, unit in parts))
    words = _MACROS.get(schedule, schedule).lower().split()
    minutes, hours, days, months, weekdays = (
        {number for part in word.split(",") for number in _range(part, *field[1:])}
        for word, field in zip(words, _FIELDS, strict=True)
    )
    # A day must fit both of its fields if one is a star, and else either.
    fits = all if {*words[2].split(","), *words[4].split(",")} & _STARS else any
    dates = [
        day.toordinal()
        for day in map(date.fromordinal, _TWO_LEAP_YEARS)
        if day.month in months and fits((day.day in days, day.isoweekday() % 7 in weekdays))
    ]
    times = sorted(hour * 3600 + minute * 60 for hour in hours for minute in minutes)
    overnight = max(b - a for a, b in pairwise(dates)) * 86400 - (times[-1] - times[0])
    return max([overnight, *(b - a for a, b in pairwise(times))])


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
