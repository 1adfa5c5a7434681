"""Space out the requests to one host or service, across all runs and event loops of a process."""

import asyncio
import threading
import time

LOCK = threading.Lock()
NEXT_TURN: dict[str, float] = {}


async def wait_turn(name: str, seconds: float) -> None:
    with LOCK:
        now = time.monotonic()
        for idle in [key for key, turn in NEXT_TURN.items() if turn < now]:
            del NEXT_TURN[idle]
        turn = NEXT_TURN.get(name, now)
        NEXT_TURN[name] = turn + seconds
    await asyncio.sleep(turn - now)
