"""Dates and times as seconds since 1970, by the rules of common/data/table/date.c."""

import functools
import re
from datetime import datetime, timezone

import pandas as pd

MOMENT = re.compile(
    r"(?P<day>.*?)(?:(?:^|T|,? )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d*)?))?"
    r" ?(?P<half>am|pm)? ?(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?)?",
    re.IGNORECASE,
)
NAMED_MONTHS = [
    spelling.replace("%b", month)
    for spelling in ("%d %b %y", "%b %d %y", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%b %Y")
    for month in ("%b", "%B")
]
ORDERED = {"dmy": ["%d %m %Y", "%d %m %y"], "mdy": ["%m %d %Y", "%m %d %y"], "ymd": ["%y %m %d"], "none": []}


@functools.lru_cache(maxsize=1 << 16)
def start_of_day(text: str, order: str) -> float | None:
    if quarter := re.fullmatch(r"(\d{4})Q([1-4])", text):
        text = f"{quarter[1]}-{3 * int(quarter[2]) - 2}"
    for spelling in ("%Y %m %d", *ORDERED[order], "%Y %m", *NAMED_MONTHS):
        try:
            day = datetime.strptime(re.sub("[-/., ]+", " ", text), spelling)
        except ValueError:
            continue
        return day.replace(tzinfo=timezone.utc).timestamp()
    return None


def seconds_of(text: str, order: str) -> float | None:
    """A time of day, or a length of time, is that many seconds."""
    if re.fullmatch(r"-?\d+ days( \+?\d\d:\d\d:\d\d(\.\d+)?)?", text):
        return pd.Timedelta(text).total_seconds()
    parts = MOMENT.fullmatch(text)
    start = (start_of_day(parts["day"], order) if parts["day"] else 0.0) if parts else None
    if parts is None or start is None:
        return None
    hour, minute, second, hours, minutes = (
        float((parts[name] or "0").replace(",", "."))
        for name in ("hour", "minute", "second", "hours", "minutes")
    )
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"].lower() == "pm" else 0)
    ahead = (60 * hours + minutes) * (-1 if parts["sign"] == "-" else 1)
    return start + 60 * (60 * hour + minute - ahead) + second


def settle_order(texts: list[str]) -> str:
    """For a model whose own dates did not need one."""
    doubtful = [text for text in texts if seconds_of(text, "none") is None]
    day_first, month_first = ([seconds_of(text, order) for text in doubtful] for order in ("dmy", "mdy"))
    if day_first.count(None) != month_first.count(None):
        return "dmy" if day_first.count(None) < month_first.count(None) else "mdy"
    for text, one, other in zip(doubtful, day_first, month_first, strict=True):
        if one != other and not re.match(r"\d+\.", text):  # where points are used, the day is first
            raise ValueError(
                f"{text!r} could have the day or the month first; convert it with pandas.to_datetime"
            )
    return "dmy"
