import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest
from commands import forked, started
from samples import FACT, QUESTION, warned

from deep_researcher import environment, research
from deep_researcher.reading import cache, pacing, redis_store


@pytest.fixture(params=["sqlite", "redis"])
def store(request, monkeypatch, tmp_path):
    if request.param == "redis":
        request.getfixturevalue("redis")
    monkeypatch.setattr(cache, "MAX_BYTES", 500_000)
    return cache.store_for(environment.load(tmp_path))


def test_a_repeated_question_asks_nobody_unless_fresh(store, web, model, lighthouse):
    first, asked = research(QUESTION), len(web.requests)
    assert research(QUESTION).running_summary == first.running_summary
    assert (len(web.requests), len(model.prompts)) == (asked, 1)
    research(QUESTION, fresh=True)
    assert (len(web.requests), len(model.prompts)) == (2 * asked, 2)


def test_the_oldest_entries_give_way_to_the_size_cap(store):
    for n in range(20):
        store.put(f"page:{n}", os.urandom(50_000), 60)
    assert sum(size for _, size in store.sizes()) <= cache.MAX_BYTES
    assert (store.get("page:0"), len(store.get("page:19"))) == (None, 50_000)


def test_entries_expire(tmp_path):
    store = cache.SqliteStore(tmp_path / "cache")
    store.put("page:old", b"x", -1)
    assert store.get("page:old") is None


def test_the_command_shows_and_clears_it(store, lighthouse):
    research(QUESTION)
    assert "page 1 entries" in " ".join(forked("cache").stdout.split())
    assert forked("cache", "clear").returncode == 0
    assert store.sizes() == []


def test_several_processes_share_it(lighthouse):
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(forked, [QUESTION] * 3))
    assert all(FACT in run.stdout and "cache" not in run.stderr for run in runs)


@pytest.mark.parametrize("fault", ["dead redis", "damaged file", "no room"])
def test_a_broken_cache_costs_a_warning(lighthouse, tmp_path, monkeypatch, fault):
    home = tmp_path / ".home"
    if fault == "dead redis":
        monkeypatch.setenv("REDIS_URL", "redis://127.0.0.1:9")
    elif fault == "damaged file":
        home.mkdir()
        (home / f"cache-{cache.FORMAT}.sqlite").write_text("rubbish " * 99)
    else:
        home.write_text("a file where the folder should be")
    report = research(QUESTION)
    assert report.answer == FACT
    assert warned(report, "cache is out of order")


def test_processes_keep_one_pace_through_redis(redis, tmp_path, monkeypatch):
    book = f"from {redis_store.__name__} import *; shared_turn({redis!r}, 'arxiv', 1000)"
    assert started(program=["-c", book]).returncode == 0
    waits = []
    monkeypatch.setattr(pacing.asyncio, "sleep", mock.AsyncMock(side_effect=waits.append))
    for name in ("arxiv", "arxiv", "pubmed"):
        asyncio.run(pacing.wait_turn(name, 1000, environment.load(tmp_path)))
    assert [round(wait, -3) for wait in waits] == [1000, 2000, 0]
