"""Read what a model wrote."""

import json
import re
from typing import Any


def without_reasoning(reply: str) -> str:
    """The opening tag may be missing, as with DeepSeek-R1, and so may the closing one."""
    kept, thinking = "", False
    for n, piece in enumerate(re.split(r"<(/?)(?:think|thinking|reasoning)>", reply, flags=re.I)):
        if n % 2 == 0:
            kept += "" if thinking else piece
        else:
            kept = "" if piece and not thinking else kept
            thinking = not piece
    return kept.strip()


def without_broken_end(reply: str) -> str:
    """For a reply that was cut off: up to the last sentence or line that is surely whole."""
    ends = list(re.finditer(r"\n|[。！？]|(?<!\b\w)(?<!\d)[.!?](?= )|\d[.](?= [A-Z])", reply))
    return reply[: ends[-1].end()].strip() if ends else ""


def json_values(reply: str) -> list[Any]:
    """Each whole JSON object or list. Of one that was cut off, the whole parts inside it."""
    found, position, reply = [], 0, reply[:20_000]
    while opening := re.compile(r"[{\[]").search(reply, position):
        try:
            value, position = json.JSONDecoder().raw_decode(reply, opening.start())
            found.append(value)
        except (ValueError, RecursionError):
            position = opening.end()
    return found
