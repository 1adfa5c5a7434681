"""Conversations, with a model that calls tools and with one that does not."""

import base64
import io
from pathlib import Path

import pytest
from commands import forked
from PIL import Image
from samples import FACT, QUESTION, WORKINGS, picture
from servers import Reply, Said, copying, in_turn

from deep_researcher import ResearchError, environment
from deep_researcher.chat import clock, references
from deep_researcher.chat.exchange import OWN
from deep_researcher.chat.images import data_url
from deep_researcher.chat.reply import reply
from deep_researcher.evidence.words import count_tokens
from deep_researcher.nodes.run import Setup
from deep_researcher.nodes.wrapper import wait_for
from deep_researcher.runs.job import Job
from deep_researcher.runs.saved import SavedRun, records


def say(message, session="s", image=""):
    return wait_for(reply(session, message, Setup(), lambda event: None, image))["reply"]


def calls(name, *arguments):
    key = {"search": "query", "current_time": "timezone", "research": "topic"}[name]
    return Said("", calls=[(name, {key: argument}) for argument in arguments])


@pytest.fixture(params=["ollama", "openai"])
def able(request, model, monkeypatch):
    model.capabilities += ["tools", "vision"]
    if request.param == "openai":
        monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
    return model


def test_code_searches_for_a_model_without_tools(lighthouse, web, model):
    assert f"{FACT}” [1]" in say(QUESTION)
    model.script, searches = "Hello [1] there.", len(web.queries)
    assert say("Hello!") == f"Hello there.\n\n{OWN}"
    assert "Asia/Tokyo" in say("What time is it in Tokyo?")
    assert len(web.queries) == searches


def test_the_model_searches_several_times_at_once(able, web, lighthouse):
    web.page("Harbour crane", crane := "Odile Brandt painted the harbour crane.")
    answer = f"{FACT} [P1] {crane} [P2] The Velmar Lighthouse was built in 1802 [P1]."
    able.script = in_turn(calls("search", QUESTION, "Who painted the harbour crane?"), answer)
    text = say("Tell me about the lighthouse and the crane")
    assert (f"{FACT}” [1]" in text, f"{crane}” [2]" in text, "1802" in text) == (True, True, False)
    assert len(web.queries) == 2


def test_at_most_five_rounds(able, web, lighthouse):
    able.script = lambda prompt: calls("search", f"Velmar Lighthouse {len(able.prompts)}")
    assert "Velmar Lighthouse" in say(QUESTION)
    assert len(web.queries) == 5


def test_the_clock_and_a_full_run_are_tools(able, lighthouse):
    able.script = in_turn(calls("current_time", "Asia/Tokyo"), "It is late.")
    assert say("Is it late in Japan?") == f"It is late.\n\n{OWN}"
    assert "in Asia/Tokyo." in able.prompts[-1]
    able.script = in_turn(calls("research", QUESTION), copying)
    assert FACT in say("Write that up")
    assert [run["status"] for run in records(environment.load(Path()), print)] == ["finished"]


def test_a_server_that_refuses_tools(able, lighthouse):
    refusal = Reply({"error": "tiny does not support tools"}, 400, "application/json")
    able.script = in_turn(refusal, copying)
    assert FACT in say(QUESTION)


def test_a_failed_search_is_no_excuse_to_guess(able, web):
    web.routes["/search"] = Reply(status=500)
    able.script = in_turn(calls("search", QUESTION), "It is 90 metres tall.")
    with pytest.raises(ResearchError, match="answered 500"):
        say(QUESTION)


def test_a_follow_up_is_answered_from_the_report_first(lighthouse, web):
    run = SavedRun.create(QUESTION, environment.load(Path()))
    wait_for(Job(run, Setup()).finish())
    requests = len(web.requests)
    assert WORKINGS[0] in say("What does its rotating lens float on?", run.id)
    assert len(web.requests) == requests


def test_he_is_resolved_after_a_restart(web):
    web.page("Velmar Lighthouse", "Hans Brandt built the Velmar Lighthouse.")
    web.page("Hans Brandt", "Hans Brandt was born in 1791.", "/hans")
    for message in ("Who built the Velmar Lighthouse?", "When was he born?"):
        done = forked("chat", typed=message)
    assert ("When was Hans Brandt born?" in done.stderr, "1791" in done.stdout) == (True, True)


@pytest.mark.parametrize(
    ("message", "asked", "answer", "alone"),
    [
        ("Who was his wife?", "Who built it?", "Hans Brandt did.", "Who was Hans Brandt's wife?"),
        ("When did she die?", "Where was Ada Kern born?", "In New York.", "When did Ada Kern die?"),
        (
            "When did that version appear?",
            "When did SQLite get WAL?",
            "In version 3.7.0.",
            "When did version 3.7.0 appear (SQLite, WAL)?",
        ),
    ],
)
def test_references_by_rule(message, asked, answer, alone):
    assert references.by_rule(message, asked, answer) == alone


def test_a_long_conversation_stays_within_the_window(model, web):
    model.script = "Lovely. " * 200
    for n in range(25):
        say(f"Write a poem on the number {n} " + "and more " * 100)
    assert max(map(count_tokens, model.prompts)) < 4096 - 500
    assert "number 23" in model.prompts[-1]


@pytest.mark.parametrize("place", ["Atlantis", "UTC+3", "../etc"])
def test_an_unknown_zone_is_not_guessed(place):
    assert clock.time_in(place).startswith("No time zone")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF"])
def test_images_in_each_wire_format(able, web, kind):
    able.script = "A red square."
    assert say("What is this?", image=data_url(picture(kind))) == f"A red square.\n\n{OWN}"
    message = able.requests[-1].json["messages"][0]
    sent = (message.get("images") or [message["content"][1]["image_url"]["url"]])[0]
    image = Image.open(io.BytesIO(base64.b64decode(sent.rpartition("base64,")[2])))
    assert (image.format, image.size) == ("JPEG" if kind == "JPEG" else "PNG", (8, 8))


def test_a_model_that_cannot_see_is_not_asked(able, web):
    able.capabilities.remove("vision")
    with pytest.raises(ResearchError, match="cannot see images"):
        say("What is this?", image=data_url(picture("PNG")))
    assert able.prompts == []


@pytest.mark.parametrize("data", [b"", b"<svg/>", picture("PNG")[:45], picture("BMP")])
def test_what_is_no_image(data):
    with pytest.raises(ResearchError, match="JPEG, PNG, WEBP or GIF"):
        data_url(data)
