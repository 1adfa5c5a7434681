"""A stored index of the user's files, updated only where they changed."""

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from deep_researcher.errors import SettingsError, UnreadableError
from deep_researcher.evidence.copies import page_from
from deep_researcher.evidence.ledger import Page, in_context
from deep_researcher.evidence.words import terms
from deep_researcher.reading import formats
from deep_researcher.settings import Settings

FORMAT = 1
MAX_BYTES = 50_000_000
# Documents that can't be read are named in a warning. Pictures, programs and the like are not.
UNSUPPORTED = (".doc", ".odt", ".rtf", ".xls", ".xlsx", ".ods", ".ppt", ".pptx", ".epub")
LOOKED_AT = (*formats.TYPES, *UNSUPPORTED)
SPAN = 2**20  # a passage's rowid is its file's id times this, plus its position
SCHEMA = """
pragma journal_mode = wal;
pragma synchronous = normal;
create table if not exists file (id integer primary key, path blob unique, stamp, page, loss);
create virtual table if not exists passage
    using fts5(terms, packed unindexed, tokenize = "ascii tokenchars '.^'");
"""


def index_path(settings: Settings) -> Path:
    digest = hashlib.sha256(os.fsencode(str(settings.docs_path))).hexdigest()[:16]
    return settings.cache_folder / "index" / f"{digest}-{FORMAT}.sqlite"


def opened(settings: Settings) -> closing[sqlite3.Connection]:
    path = index_path(settings)
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    return closing(sqlite3.connect(path, timeout=60))


def files_in(root: Path, warn: Callable[[str], None]) -> Iterator[tuple[str, os.stat_result]]:
    """Every run lists them all, and pathlib would take several times as long."""

    def walk(folder: str) -> Iterator[tuple[str, os.stat_result]]:
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            return warn(f"Skipped {folder}: {error.strerror}.")
        for entry in (entry for entry in entries if not entry.name.startswith((".", "~$"))):
            if entry.is_dir(follow_symlinks=False):
                yield from walk(entry.path)
            elif entry.name.lower().endswith(LOOKED_AT) and is_file_inside(entry):
                yield entry.path, entry.stat()

    def is_file_inside(entry: os.DirEntry[str]) -> bool:
        if not entry.is_symlink():
            return entry.is_file()
        return Path(entry).is_file() and Path(entry).resolve().is_relative_to(root.resolve())

    return iter([(str(root), root.stat())]) if root.is_file() else walk(str(root))


def read(path: Path) -> Page:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UnreadableError(f"it is larger than the limit of {MAX_BYTES // 10**6} MB")
        kind = formats.TYPES.get(path.suffix.lower(), f"'{path.suffix}'")
        document = formats.read(path.read_bytes(), kind, name_of(path))
    except OSError as error:
        raise UnreadableError(error.strerror) from error
    document.work["kind"] = "file"
    return page_from(document)


def name_of(path: Path | str) -> str:
    return os.fsencode(path).decode(errors="replace")


def forget(db: sqlite3.Connection, path: bytes) -> None:
    for (number,) in db.execute("delete from file where path = ? returning id", (path,)).fetchall():
        db.execute(
            "delete from passage where rowid >= ? and rowid < ?",
            (number * SPAN, (number + 1) * SPAN),
        )


def add(db: sqlite3.Connection, path: bytes, stamp: str) -> None:
    page, passages, name = None, [], name_of(os.fsdecode(path))
    try:
        page = read(Path(os.fsdecode(path)))
        passages, page["passages"] = page["passages"], []
        loss = "".join(f"Read only part of {name}: {loss}." for loss in page["losses"])
        page["losses"] = []
    except UnreadableError as error:
        loss = f"Skipped {name}: {error}."
    stem = Path(name).stem
    with db:
        forget(db, path)
        values = (path, stamp, page and json.dumps(page), loss)
        number = db.execute("insert into file values (null, ?, ?, ?, ?)", values).lastrowid or 0
        db.executemany(
            "insert into passage (rowid, terms, packed) values (?, ?, ?)",
            (
                (
                    number * SPAN + n,
                    " ".join(terms(f"{stem} {in_context(passage)}")),
                    zlib.compress(json.dumps(passage).encode(), 1),
                )
                for n, passage in enumerate(passages[:SPAN])
            ),
        )


def update(settings: Settings, say: Callable[[str], None], warn: Callable[[str], None]) -> None:
    root = Path(str(settings.docs_path))
    stamps = {
        os.fsencode(file): f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"
        for file, status in files_in(root, warn)
    }
    with opened(settings) as db:
        db.executescript(SCHEMA)
        known = dict(db.execute("select path, stamp from file"))
        with db:
            for path in known.keys() - stamps.keys():
                forget(db, path)
        changed = [path for path, stamp in stamps.items() if known.get(path) != stamp]
        for n, path in enumerate(changed):
            if n % 200 == 0:
                say(f"Indexing files: {len(changed) - n:,} to go")
            add(db, path, stamps[path])
        losses = [row[0] for row in db.execute("select loss from file where loss != ''")]
        readable = db.execute("select 1 from file where page is not null").fetchone()
    if not readable:
        suffixes = ", ".join(formats.TYPES)
        raise SettingsError(" ".join([f"{root} has no readable file ({suffixes}).", *losses[:3]]))
    for loss in losses:
        warn(loss)
