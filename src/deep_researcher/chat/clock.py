"""The time in any zone."""

import re
from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from deep_researcher.evidence.words import words

ASKS = re.compile(
    r"(?i)(?:what(?:'s|’s| is) the (?:current )?(?:time|date)|what (?:time|day|date) is it"
    r"|(?:current |local )?time)(?: right)?(?: now| today)?(?: in (.+?))?(?: right)?(?: now)?[?.]?"
)


@cache
def zones() -> dict[tuple[str, ...], str]:
    """By full name and by city."""
    names = sorted(available_timezones())
    return {tuple(words(key)): name for name in names for key in (name, name.rpartition("/")[2])}


def time_in(place: str) -> str:
    zone = zones().get(tuple(words(place.partition(",")[0])))
    if place and (not zone or re.search(r"\d", place)):
        return f"No time zone is named '{place}'. Name one such as Asia/Tokyo or UTC."
    now = datetime.now().astimezone(ZoneInfo(zone) if zone else None)
    return f"It is {now:%H:%M} on {now:%A}, {now.day} {now:%B %Y} in {zone or now.tzname()}."
