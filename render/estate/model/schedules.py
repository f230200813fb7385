"""The check of a cron schedule."""

import re
from functools import lru_cache

from render.diagnostics import Code
from render.estate.model.values import Fault
from render.kube.schedules import EVERY, FIELDS, MACROS, WEEKDAY, never_runs


@lru_cache(maxsize=1024)
def check_schedule(text: str) -> Fault | None:
    """Mirrors robfig/cron's ParseStandard, which the API server uses."""
    if text in MACROS or re.fullmatch(EVERY, text):
        return None
    words = text.lower().split()
    if "tz=" in text.lower():
        fix = "remove the zone; a workload takes spec.timeZone, and the Platform backup.timeZone"
        return Code.BAD_SCHEDULE, "Kubernetes refuses a time zone inside a schedule", fix
    if len(words) != len(FIELDS) or not text.isascii():
        fix = 'give minute, hour, day, month and weekday, such as "0 7 * * 1", or write "@daily"'
        return Code.BAD_SCHEDULE, f"{text!a} is not a schedule of five fields", fix
    for word, field in zip(words, FIELDS, strict=True):
        if not field.numbers(word):
            fix = f"use {field.low} to {field.high}, * or a range, each with an optional /step"
            sunday = "; Sunday is 0" if field is WEEKDAY else ""
            return Code.BAD_SCHEDULE, f"'{word}' is not a valid {field.title}", fix + sunday
    if never_runs(text):
        return Code.BAD_SCHEDULE, f"'{text}' never runs", "choose a day that the month has"
    return None
