"""Times and directions as people say them."""

from datetime import date, datetime, time, timedelta

from gaitwatch.gallery.coverage import AWAY, LEFT, RIGHT, TOWARDS

_DIRECTIONS = {TOWARDS: "↓ towards", AWAY: "↑ away", LEFT: "← left", RIGHT: "→ right"}


def direction_name(direction: str | None) -> str:
    return _DIRECTIONS.get(direction or "", "any direction")


def clock(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment):%H:%M}"


def day_name(moment: float) -> str:
    day = date.fromtimestamp(moment)
    near = {-1: "yesterday", 0: "today", 1: "tomorrow"}
    return near.get((day - date.today()).days, f"{day.day} {day:%b %Y}")


def when(moment: float) -> str:
    return f"{day_name(moment)} {clock(moment)}"


def midnight(day: date, days_later: int = 0) -> float:
    return datetime.combine(day + timedelta(days_later), time()).timestamp()


def listed(words: list[str], joint: str = "and") -> str:
    return f" {joint} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
