"""Space out the requests to one host or service: across a process, and with Redis across all."""

import asyncio
import threading
import time
from contextlib import suppress

from deep_researcher.settings import Settings

LOCK = threading.Lock()
NEXT_TURN: dict[str, float] = {}


def own_turn(name: str, seconds: float) -> float:
    with LOCK:
        now = time.monotonic()
        for idle in [key for key, turn in NEXT_TURN.items() if turn < now]:
            del NEXT_TURN[idle]
        turn = NEXT_TURN.get(name, now)
        NEXT_TURN[name] = turn + seconds
    return turn - now


async def wait_turn(name: str, seconds: float, settings: Settings) -> None:
    wait = own_turn(name, seconds)
    if url := settings.secret("redis_url"):
        from deep_researcher.reading.redis_store import shared_turn

        with suppress(Exception):  # the cache warns of a dead Redis
            wait = await asyncio.to_thread(shared_turn, url, name, seconds)
    await asyncio.sleep(wait)
