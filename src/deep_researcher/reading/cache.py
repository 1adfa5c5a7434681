"""A cache that several processes share. Whatever goes wrong with it costs a warning, no more."""

import asyncio
import hashlib
import json
import sqlite3
import time
import zlib
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Protocol, TypeVar

from deep_researcher.settings import Settings

FORMAT = 1  # part of the file's name and of Redis keys, so that versions never meet
HOUR = 3600
LIFETIMES = {
    "search": 24 * HOUR,
    "robots": 24 * HOUR,
    "page": 7 * 24 * HOUR,
    "model": 30 * 24 * HOUR,
}
MAX_BYTES = 500_000_000
T = TypeVar("T")


class Store(Protocol):
    def get(self, key: str) -> bytes | None: ...
    def put(self, key: str, value: bytes, lifetime: int) -> None: ...
    def sizes(self) -> list[tuple[str, int]]: ...
    def clear(self) -> None: ...


class SqliteStore:
    def __init__(self, path: Path) -> None:
        self.path = path

    def __str__(self) -> str:
        return str(self.path)

    @contextmanager
    def opened(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with closing(sqlite3.connect(self.path, timeout=10)) as db, db:
            db.execute("pragma synchronous = off")
            db.execute(
                "create table if not exists entry (key text unique, expires real, value blob)"
            )
            yield db

    def get(self, key: str) -> bytes | None:
        with self.opened() as db:
            query = "select value from entry where key = ? and expires > ?"
            return next((row[0] for row in db.execute(query, (key, time.time()))), None)

    def put(self, key: str, value: bytes, lifetime: int) -> None:
        used = """select (page_count - freelist_count) * page_size
            from pragma_page_count, pragma_freelist_count, pragma_page_size"""
        with self.opened() as db:
            db.execute("replace into entry values (?, ?, ?)", (key, time.time() + lifetime, value))
            while db.execute(used).fetchone()[0] > MAX_BYTES:
                db.execute("delete from entry where rowid = (select min(rowid) from entry)")

    def sizes(self) -> list[tuple[str, int]]:
        with self.opened() as db:
            query = "select key, length(value) from entry where expires > ?"
            return db.execute(query, (time.time(),)).fetchall()

    def clear(self) -> None:
        self.path.unlink(missing_ok=True)


def store_for(settings: Settings) -> Store:
    if url := settings.secret("redis_url"):
        from deep_researcher.reading.redis_store import RedisStore

        return RedisStore(url, f"deep-researcher:{FORMAT}:", MAX_BYTES)
    return SqliteStore(settings.cache_folder / f"cache-{FORMAT}.sqlite")


class Cache:
    def __init__(self, settings: Settings, warn: Callable[[str], None], started: float) -> None:
        self.settings, self.warn = settings, warn
        # A fresh run still fetches each page only once.
        self.not_before = started if settings.fresh else 0.0
        self.store: Store | None = None
        self.broken = False

    def attempt(self, action: Callable[[Store], T]) -> T | None:
        if self.broken:
            return None
        try:
            self.store = self.store or store_for(self.settings)
            return action(self.store)
        except Exception as error:
            self.broken = True
            fix = (
                "Check REDIS_URL"
                if self.settings.redis_url
                else "`deep-researcher cache clear` resets it"
            )
            self.warn(f"The cache is out of order, so it was not used: {error}. {fix}.")
            return None

    def get(self, kind: str, request: object) -> Any:
        def read(store: Store) -> Any:
            packed = store.get(key_for(kind, request))
            written, value = json.loads(zlib.decompress(packed)) if packed else (0, None)
            return value if written >= self.not_before else None

        return self.attempt(read)

    def put(self, kind: str, request: object, value: object) -> None:
        packed = zlib.compress(json.dumps([time.time(), value]).encode(), 1)
        self.attempt(lambda store: store.put(key_for(kind, request), packed, LIFETIMES[kind]))

    async def through(self, kind: str, request: object, make: Callable[[], Awaitable[T]]) -> T:
        """Failures and empty results are never kept."""
        value: T = await asyncio.to_thread(self.get, kind, request)
        if value is None and (value := await make()):
            await asyncio.to_thread(self.put, kind, request, value)
        return value


def key_for(kind: str, request: object) -> str:
    return f"{kind}:{hashlib.sha256(json.dumps(request).encode()).hexdigest()}"
