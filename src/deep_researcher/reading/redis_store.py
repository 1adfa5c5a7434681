"""What processes share through Redis: the cache, within its size cap, and their pace."""

from functools import cache
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

# One script, so that processes never disagree about the total.
PUT = """
local key, ages, sizes = KEYS[1], KEYS[2], KEYS[3]
local grown = #ARGV[1] - (redis.call('HGET', sizes, key) or 0)
redis.call('SET', key, ARGV[1], 'EX', ARGV[2])
redis.call('HSET', sizes, key, #ARGV[1])
redis.call('ZADD', ages, redis.call('HINCRBY', sizes, 'clock', 1), key)
local total = redis.call('HINCRBY', sizes, 'total', grown)
while total > tonumber(ARGV[3]) do
    local oldest = redis.call('ZPOPMIN', ages)[1]
    total = redis.call('HINCRBY', sizes, 'total', 0 - redis.call('HGET', sizes, oldest))
    redis.call('HDEL', sizes, oldest)
    redis.call('DEL', oldest)
end
"""
# By the server's clock, in milliseconds, since the workers' clocks may differ.
TURN = """
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local turn = math.max(now, tonumber(redis.call('GET', KEYS[1]) or 0))
redis.call('SET', KEYS[1], turn + ARGV[1], 'PX', turn + ARGV[1] - now)
return turn - now
"""


@cache
def connect(url: str) -> Any:
    return redis.Redis.from_url(
        url, socket_timeout=1, socket_connect_timeout=1, retry=Retry(NoBackoff(), 1)
    )


def shared_turn(url: str, name: str, seconds: float) -> float:
    """Book the next turn, and tell how long it is until then."""
    key = f"deep-researcher:pace:{name}"
    return float(connect(url).eval(TURN, 1, key, round(1000 * seconds))) / 1000


class RedisStore:
    def __init__(self, url: str, prefix: str, max_bytes: int) -> None:
        self.server, self.prefix, self.max_bytes = connect(url), prefix, max_bytes

    def __str__(self) -> str:
        return "Redis"

    def get(self, key: str) -> bytes | None:
        value: bytes | None = self.server.get(self.prefix + key)
        return value

    def put(self, key: str, value: bytes, lifetime: int) -> None:
        keys = [self.prefix + name for name in (key, "ages", "sizes")]
        self.server.eval(PUT, len(keys), *keys, value, lifetime, self.max_bytes)

    def sizes(self) -> list[tuple[str, int]]:
        keys = self.server.scan_iter(f"{self.prefix}*:*")
        return [(key.decode().removeprefix(self.prefix), self.server.strlen(key)) for key in keys]

    def clear(self) -> None:
        for key in self.server.scan_iter(f"{self.prefix}*"):
            self.server.delete(key)
