"""Search the user's own files."""

import asyncio
import json
import sqlite3
import zlib
from itertools import accumulate

from deep_researcher.engines.protocol import Hit
from deep_researcher.evidence.ledger import Page
from deep_researcher.evidence.words import terms
from deep_researcher.reading.index import SPAN, opened
from deep_researcher.settings import Settings

PASSAGES = 60
SCORED = 20_000  # passages for one query, unless even its rarest term has more
SUMMARISED, OPENING = 10, 400  # files, and passages of each


def ranked(db: sqlite3.Connection, query: str) -> list[int]:
    """Scoring is slow, so in a large folder only the passages with a rarer term are scored."""
    count = "select count(*) from passage where passage match ?"
    spread = {t: db.execute(count, (t,)).fetchone()[0] for t in map('"{}"'.format, terms(query))}
    if not (wanted := sorted(filter(spread.get, spread), key=spread.__getitem__)):
        return []
    rarer = max(sum(total <= SCORED for total in accumulate(map(spread.__getitem__, wanted))), 1)
    # The plus sign makes it one scan, not a search for each row.
    best = """select rowid from passage where passage match ?
        and +rowid in (select rowid from passage where passage match ?)
        order by bm25(passage) limit ?"""
    values = (" OR ".join(wanted), " OR ".join(wanted[:rarer]), 10 * PASSAGES)  # room for copies
    return [row[0] for row in db.execute(best, values)]


def openings(db: sqlite3.Connection) -> list[int]:
    first = """select passage.rowid
        from (select id from file where page is not null order by path limit ?3)
        join passage on passage.rowid >= id * ?1 and passage.rowid < id * ?1 + ?2"""
    return [row[0] for row in db.execute(first, (SPAN, OPENING, SUMMARISED))]


def matches(query: str, settings: Settings) -> list[Hit]:
    """An empty query asks for the opening of each file. Of identical files, one is kept."""
    pages: dict[int, Page] = {}
    first_with: dict[tuple[int, ...], int] = {}  # a text's fingerprint, and its file
    taken = 0
    with opened(settings) as db:
        rows, most = (ranked(db, query), PASSAGES) if terms(query) else (openings(db), None)
        for rowid in rows:
            if (file := rowid // SPAN) not in pages:
                stored = db.execute("select page from file where id = ?", (file,)).fetchone()
                pages[file] = json.loads(stored[0])
            if (
                first_with.setdefault((pages[file]["figures"], *pages[file]["sketch"]), file)
                == file
            ):
                row = db.execute("select packed from passage where rowid = ?", (rowid,)).fetchone()
                pages[file]["passages"].append(json.loads(zlib.decompress(row[0])))
                if (taken := taken + 1) == most:
                    break
    found = (pages[file] for file in first_with.values())
    return [Hit(work=page["work"], snippet="", fetch="", page=page) for page in found]


async def search(query: str, settings: Settings) -> list[Hit]:
    return await asyncio.to_thread(matches, query, settings)
