"""Saved runs: nothing is lost, and nothing is done twice."""

import asyncio
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import aiosqlite
import pytest
from commands import forked
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.types import Command
from samples import FACT, QUESTION, TOPIC, WORKINGS
from servers import Reply, copying, in_turn

from deep_researcher import ResearchError, build_graph, environment, research
from deep_researcher.nodes.run import Setup
from deep_researcher.nodes.wrapper import wait_for
from deep_researcher.runs import storage
from deep_researcher.runs.job import Job
from deep_researcher.runs.saved import SavedRun, records

STORED = Path(__file__).parent / "fixtures/home-1"
TWO_HOPS = "Where was the builder of Velmar Lighthouse born?"


@pytest.fixture
def builder(web):
    web.page("Velmar Lighthouse", "The builder of Velmar Lighthouse was Odile Brandt.")
    web.page("Odile Brandt", "Odile Brandt was raised and born in Korrin.", "/odile")
    web.index["/odile"][1].discard("born")  # so that only the lead finds it


def settings(**given):
    return environment.load(Path(), given)


def finish(run, **options):
    result = wait_for(Job(run, Setup(), **options).finish())
    return result and result["state"]


def statuses():
    return [record["status"] for record in records(settings(), print)]


def test_a_run_cancelled_in_mid_write_leaves_its_checkpoints_unlocked(monkeypatch, model):
    async def cancelled_in_mid_write(job):
        async def stall(db):
            written.set()
            await asyncio.sleep(0.05)

        written, where = asyncio.Event(), {"thread_id": 1, "checkpoint_ns": "", "checkpoint_id": 1}
        async with job.checkpointer() as saver:
            await saver.setup()
            monkeypatch.setattr(aiosqlite.Connection, "commit", stall)
            late = asyncio.create_task(saver.aput_writes({"configurable": where}, [("a", 1)], "t"))
            await written.wait()
        await asyncio.wait([late])
        return late  # whose traceback would keep the cursor, and with it the lock

    run = SavedRun.create(QUESTION, settings())
    late = asyncio.run(cancelled_in_mid_write(Job(run, Setup())))
    sqlite3.connect(run.folder / "checkpoints.sqlite", timeout=0).execute("begin immediate")
    assert late.exception() is None


def test_list_show_export_and_delete(lighthouse, web):
    report = forked(QUESTION).stdout
    name, *_, status, topic = forked("runs").stdout.split(maxsplit=4)
    assert (status, topic) == ("finished", f"{QUESTION}\n")
    web.close()
    assert forked("runs", "show", name).stdout == report
    assert "Velmar Lighthouse. (n.d.)" in forked("export", name, "--style", "APA").stdout.replace(
        "*", ""
    )
    forked("export", name, "-o", "report.json")
    assert json.loads(Path("report.json").read_text())["running_summary"] == report
    forked("runs", "delete", name)
    assert list(settings().data_folder.glob("runs/*")) == []
    assert forked("export", name).returncode == 2


def test_killed_in_loop_two(builder, web, model):
    model.script = in_turn(model.silence, copying)
    line = [sys.executable, "-m", "deep_researcher", TWO_HOPS, "--language", "de", "--fresh"]
    with subprocess.Popen(line) as process:
        while not model.prompts and process.poll() is None:
            time.sleep(0.05)
        assert statuses() == ["running"]
        process.kill()
    assert statuses() == ["stopped"]
    requests = len(web.requests)
    state = json.loads(forked("resume", "--json").stdout)
    assert ("Korrin" in state["answer"], state["research_loop_count"]) == (True, 2)
    assert "## Quellen" in state["running_summary"]
    assert (len(web.requests), statuses()) == (requests, ["finished"])


def test_a_model_that_dies_in_loop_two(builder, web, model):
    run, model.script = SavedRun.create(TWO_HOPS, settings()), Reply(status=404)
    assert "incomplete" in finish(run)["running_summary"]
    assert statuses() == ["failed"]
    model.script, queries = copying, web.queries
    state = finish(run)
    assert ("Korrin" in state["answer"], "incomplete" in state["running_summary"]) == (True, False)
    assert (web.queries[: len(queries)], len(set(web.queries))) == (queries, len(web.queries))


def test_an_engine_that_dies_in_loop_two(builder, web):
    web.routes["/search"] = in_turn(web.search, Reply(status=500))
    assert finish(run := SavedRun.create(TWO_HOPS, settings()))["stop_reason"] == "error"
    web.routes["/search"] = web.search
    assert "Korrin" in finish(run)["answer"]


def test_a_run_that_failed_at_once_keeps_its_settings(lighthouse, web, monkeypatch):
    run = SavedRun.create(QUESTION, settings(citation_style="apa"))
    web.routes["/search"] = in_turn(Reply(status=404), web.search)
    with pytest.raises(ResearchError):
        finish(run)
    assert "answered 404" in run.record()["error"]
    monkeypatch.setenv("EXCLUDE_SITES", web.host)
    assert "(n.d.)" in finish(run)["running_summary"]


def test_digging_deeper(builder):
    run = SavedRun.create(TWO_HOPS, settings(research_depth="quick"))
    assert "Korrin" not in finish(run)["running_summary"]
    with pytest.raises(ResearchError, match="--max-loops 3"):
        finish(run)
    assert "Korrin" in finish(run, max_loops=2)["answer"]


def test_one_worker_at_a_time(lighthouse):
    job = Job(SavedRun.create(QUESTION, settings()), Setup())
    for action in (finish, SavedRun.delete):
        with pytest.raises(ResearchError, match="is running"):
            action(SavedRun(job.run.folder))


def test_the_plan_is_edited_before_any_search(lighthouse, web, model):
    model.script = in_turn('{"questions": ["Who lit the Velmar lamp?"]}', copying)
    graph, thread = build_graph(checkpointer=InMemorySaver()), {"configurable": {"thread_id": "1"}}
    paused = graph.invoke({"research_topic": TOPIC}, thread, context={"review_plan": True})
    assert paused["__interrupt__"][0].value["questions"] == ["Who lit the Velmar lamp?"]
    assert web.requests == []
    state = graph.invoke(Command(resume=[QUESTION]), thread)
    assert set(state["trail"][0]["queries"]) == {TOPIC, QUESTION}
    assert (FACT in state["running_summary"], WORKINGS[0] in state["running_summary"]) == (
        True,
        True,
    )
    with pytest.raises(ResearchError, match="checkpointer"):
        research(TOPIC, review_plan=True)


def test_the_plan_is_edited_on_the_command_line(lighthouse, web):
    done = forked(TOPIC, "--review-plan", typed=f"{QUESTION}\n")
    assert (done.returncode, QUESTION in web.queries) == (0, True)


def test_no_key_is_stored(strong, lighthouse, monkeypatch):
    for name in ("OPENAI_API_KEY", "BRAVE_API_KEY", "API_TOKEN"):
        monkeypatch.setenv(name, "hush-hush")
    monkeypatch.setenv("SEARXNG_URL", os.environ["SEARXNG_URL"].replace("//", "//me:hush-hush@"))
    monkeypatch.setattr("deep_researcher.runs.job.PRUNE", "")
    finish(run := SavedRun.create(QUESTION, settings()))
    stored = b"".join(path.read_bytes() for path in run.folder.iterdir())
    assert (FACT.encode() in stored, b"hush-hush" in stored) == (True, False)


def test_a_full_disk_costs_a_warning(lighthouse, monkeypatch):
    def full(*arguments, **more):
        raise sqlite3.OperationalError("database or disk is full")

    run, events = SavedRun.create(QUESTION, settings()), []
    monkeypatch.setattr(AsyncSqliteSaver, "aput", full)
    assert finish(run, show=events.append)["answer"] == FACT
    assert sum("Cannot save the run" in event["text"] for event in events) == 1


def test_a_home_that_cannot_be_written(lighthouse, monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("DEEP_RESEARCHER_HOME", "file/home")
    done = forked(QUESTION)
    assert (done.returncode, FACT in done.stdout, "is not saved" in done.stderr) == (0, True, True)


@pytest.fixture
def stored(web):
    """Written in format 1: a finished run with a conversation, and one killed in loop two."""
    shutil.copytree(STORED, settings().data_folder)
    return [SavedRun.named(name, settings()) for name in ("00000001", "00000002")]


def test_format_1_opens(stored, builder):
    finished, killed = stored
    assert statuses() == ["stopped", "finished"]
    assert finished.report("apa")["answer"] == FACT
    assert "Going on from: Hello" in forked("chat", finished.id).stderr
    assert "Korrin" in finish(killed)["answer"]
    assert finish(finished, max_loops=2)["answer"] == FACT


def test_a_newer_format_is_refused_and_left_untouched(stored, monkeypatch):
    def contents():
        return {path: path.read_bytes() for path in stored[1].folder.iterdir()}

    before, warnings = contents(), []
    monkeypatch.setattr(storage, "FORMAT", 0)
    for action in (finish, SavedRun.delete):
        with pytest.raises(ResearchError, match="Upgrade"):
            action(stored[1])
    assert (records(settings(), warnings.append), len(warnings), contents()) == ([], 2, before)
