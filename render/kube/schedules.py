"""Cron schedules, as a CronJob reads them, and when they run."""

import re
from datetime import date
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

MACROS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
EVERY = r"@every ([0-9]{1,18}[hms])+"
STARS = {"*", "?", "*/1", "?/1"}

_DAY = 24 * 3600
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_TWO_LEAP_YEARS = range(date(2024, 1, 1).toordinal(), date(2029, 1, 1).toordinal())
# A schedule that runs more often than this in five years repeats itself early.
_MOST_RUNS_TO_TRY = 20_000


class CronField(NamedTuple):
    title: str
    low: int
    high: int
    names: tuple[str, ...] = ()

    def numbers(self, word: str) -> list[int]:
        """List the numbers that a field's text stands for; none if it is malformed."""
        ranges = [self._range(part) for part in word.split(",")]
        return sorted({number for each in ranges for number in each}) if all(ranges) else []

    def _range(self, part: str) -> range:
        for number, name in enumerate(self.names, self.low):
            part = re.sub(rf"(?<![\w/]){name}\b", str(number), part)
        match = re.fullmatch(r"(?:[*?]|([0-9]{1,4})(?:-([0-9]{1,4}))?)(?:/([0-9]{1,4}))?", part)
        if not match:
            return range(0)
        first, last, step = match.groups()
        start = int(first or self.low)
        end = int(last or (self.high if step or not first else first))
        is_valid = self.low <= start and end <= self.high and int(step or 1) > 0
        return range(start, end + 1, int(step or 1)) if is_valid else range(0)


WEEKDAY = CronField("day of the week", 0, 6, _WEEKDAYS)
FIELDS = (
    CronField("minute", 0, 59),
    CronField("hour", 0, 23),
    CronField("day of the month", 1, 31),
    CronField("month", 1, 12, _MONTHS),
    WEEKDAY,
)


class _Calendar(NamedTuple):
    """The runs of five years: each of the days, at each of the seconds in a day."""

    days: list[int]
    seconds: list[int]

    def __call__(self, run: int) -> int:
        """Tell the second of a run, counted from 0. After the last day it starts over."""
        day, time = divmod(run, len(self.seconds))
        cycle, day = divmod(day, len(self.days))
        return (cycle * len(_TWO_LEAP_YEARS) + self.days[day]) * _DAY + self.seconds[time]


def never_runs(schedule: str) -> bool:
    """Tell whether a schedule is well formed, but names no day that exists."""
    calendar = _calendar(schedule)
    return calendar is not None and not calendar.days


@lru_cache(maxsize=256)
def longest_gap(schedule: str) -> int:
    """Tell the most seconds between two runs; 0 if the schedule cannot be read."""
    calendar = _calendar(schedule)
    if not calendar or len(calendar.days) < 2:
        return _interval(schedule)
    days, seconds = calendar
    overnight = max(b - a for a, b in pairwise(days)) * _DAY - (seconds[-1] - seconds[0])
    return max([overnight, *(b - a for a, b in pairwise(seconds))])


def shortest_span(schedule: str, runs: int) -> int:
    """Tell the fewest seconds in which that many runs follow one; 0 if it cannot be read."""
    calendar = _calendar(schedule)
    if not calendar or not calendar.days:
        return _interval(schedule) * runs
    # A span that wraps around is a guess, so those are tried only where there is no other.
    starts = max(1, len(calendar.days) * len(calendar.seconds) - runs)
    return min(
        calendar(run + runs) - calendar(run) for run in range(min(starts, _MOST_RUNS_TO_TRY))
    )


def _interval(schedule: str) -> int:
    if not re.fullmatch(EVERY, schedule):
        return 0
    parts = re.findall("([0-9]+)([hms])", schedule)
    return max(1, sum(int(count) * 60 ** "smh".index(unit) for count, unit in parts))


@lru_cache(maxsize=256)
def _calendar(schedule: str) -> _Calendar | None:
    """Mirrors robfig/cron, which the CronJob controller uses."""
    words = MACROS.get(schedule, schedule).lower().split()
    if len(words) != len(FIELDS):
        return None
    chosen = [field.numbers(word) for field, word in zip(FIELDS, words, strict=True)]
    if not all(chosen):
        return None
    minutes, hours, days, months, weekdays = chosen
    # A day must fit both of its fields if one is a star, and else either.
    fits = all if {*words[2].split(","), *words[4].split(",")} & STARS else any
    dates = [
        day.toordinal()
        for day in map(date.fromordinal, _TWO_LEAP_YEARS)
        if day.month in months and fits((day.day in days, day.isoweekday() % 7 in weekdays))
    ]
    return _Calendar(dates, [hour * 3600 + minute * 60 for hour in hours for minute in minutes])
