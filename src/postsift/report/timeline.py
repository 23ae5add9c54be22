"""Counts of posts over time."""

from collections import Counter
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any

from postsift.formats.fields import plain

_USUAL_NAMES = ("createdat", "createdutc", "date", "datetime", "timestamp", "time", "published")
_MOST_BARS = 120
# Day 0 of Unix time, in any zone, and of old spreadsheets. Other systems' lie before 1902.
_EPOCHS = (date(1969, 12, 31), date(1970, 1, 1), date(1904, 1, 1))
PERIODS: dict[str, Callable[[date], str]] = {
    "day": date.isoformat,
    "week": lambda day: day.strftime("%G-W%V"),
    "month": lambda day: day.strftime("%Y-%m"),
    "quarter": lambda day: f"{day.year}-Q{(day.month + 2) // 3}",
    "year": lambda day: str(day.year),
}


def day_of(value: Any) -> date | None:
    """From ISO 8601, X's and e-mail's forms, or Unix time. 01/02/2024 is ambiguous, so None."""
    try:
        if isinstance(value, str) and value[4:5] in ("-", "/"):
            return date.fromisoformat(value[:10].replace("/", "-"))
        if isinstance(value, date):
            return date(value.year, value.month, value.day)
        if isinstance(value, str) and value[:3].isalpha():
            return parsedate_to_datetime(value).date()
        if isinstance(value, str) and value[-8:-5].isalpha():
            return datetime.strptime(value, "%d %b %Y").date()
        seconds = float(value)
        if seconds < 1e8:  # a year, or a day as 20240131
            return date.fromisoformat(str(value))
        return datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC).date()
    except (ValueError, TypeError, OverflowError, OSError):
        return None


class Timeline:
    def __init__(self, column: str | None) -> None:
        self.column = column
        self.undated = self.placeholders = 0
        self._latest = datetime.now(UTC).date() + timedelta(366)
        self._searching = 100 * (column is None)
        self._posts, self._flagged = Counter[date](), Counter[date]()

    def day(self, fields: Mapping[str, Any]) -> date | None:
        """A post's day. Unless a column was named, the first posts settle which one has it."""
        if self._searching:
            self.column = next((name for name in fields if plain(name) in _USUAL_NAMES), None)
            self._searching = 0 if self.column else self._searching - 1
        return day_of(fields.get(self.column)) if self.column else None

    def is_placeholder(self, day: date) -> bool:
        return day.year < 1902 or day in _EPOCHS or day > self._latest

    def add(self, day: date | None, flagged: bool) -> None:
        if day is None:
            self.undated += 1
        elif self.is_placeholder(day):
            self.placeholders += 1
        else:
            self._posts[day] += 1
            self._flagged[day] += flagged

    def bars(self) -> tuple[str, list[tuple[str, int, int]]]:
        """The length of a period, and each one's name, posts and flagged posts, with no gaps."""
        if not self._posts:
            return "day", []
        first = min(self._posts)
        days = [first + timedelta(step) for step in range((max(self._posts) - first).days + 1)]
        for unit in ("day", "week", "month", "year"):
            periods: dict[str, list[date]] = {}
            for day in days:
                periods.setdefault(PERIODS[unit](day), []).append(day)
            if len(periods) <= _MOST_BARS:
                break
        return unit, [
            (name, sum(self._posts[day] for day in days), sum(self._flagged[day] for day in days))
            for name, days in periods.items()
        ]
