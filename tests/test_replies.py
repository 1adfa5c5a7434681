"""Whatever the model says, only what the sources say reaches the report."""

import json

import pytest
from samples import FACT, QUESTION, TOPIC, WORKINGS, texts, warned
from servers import Said, copying, in_turn

from deep_researcher import research
from deep_researcher.llm.replies import without_reasoning

PLAN = json.dumps({"questions": ["Which lens does the Velmar Lighthouse have?"]})


@pytest.mark.parametrize(
    "reply", ['{"search":"x"}', "{}", '["x"]', '{"output":{"a":1}}', "[" * 3000]
)
def test_a_useless_plan_leaves_the_topics_own_words(web, model, lighthouse, reply):
    model.script = in_turn(reply, copying)
    report = research(TOPIC)
    assert web.queries[0] == TOPIC
    assert WORKINGS[0] in texts(report)
    assert warned(report, "no usable plan")


@pytest.mark.parametrize(
    "reply",
    [
        f"<think>maybe {{a}}</think>{PLAN}",
        f"```json\n{PLAN}\n```\nHope it helps.",
        f'{{"output":{PLAN}}}',
    ],
)
def test_a_wrapped_plan_is_used(web, model, lighthouse, reply):
    model.script = in_turn(reply, copying)
    research(TOPIC)
    assert "Which lens does the Velmar Lighthouse have?" in web.queries


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ("<think>a</think>b", "b"),
        ("b<think>a", "b"),
        ("a</think>b", "b"),
        ("a</think>b<think>c", "b"),
    ],
)
def test_reasoning_is_removed(reply, kept):
    assert without_reasoning(reply) == kept


def test_reasoning_that_uses_up_the_limit_is_given_more_room(model, lighthouse):
    model.script = in_turn(
        Said("", "length", "Hmm"), "The Velmar Lighthouse stands 47 metres tall."
    )
    assert research(QUESTION).answer == "The Velmar Lighthouse stands 47 metres tall."
    first, second = (call.json["options"]["num_predict"] for call in model.asked("/api/chat"))
    assert second > 10 * first


def test_a_reply_that_is_all_reasoning_is_named_in_a_warning(strong, lighthouse):
    strong.script = Said("", reasoning="Secret musings.")
    report = research(QUESTION)
    assert FACT in texts(report)
    assert warned(report, "only reasoning")
    assert "musings" not in repr(report)


def test_a_later_empty_reply_loses_nothing(web, model, lighthouse):
    plan = json.dumps({"questions": ["Who painted the harbour crane?"]})
    model.script = in_turn(plan, WORKINGS[0], "<think>done</think>")
    report = research(TOPIC)
    assert report.research_loop_count > 1
    assert WORKINGS[0] in texts(report)


@pytest.mark.parametrize("end", ["length", None])
def test_half_a_sentence_is_left_out(model, lighthouse, end):
    model.script = in_turn("{}", Said(f"{WORKINGS[0]} A clockwork motor makes the lamp", end))
    report = research(TOPIC)
    assert WORKINGS[0] in texts(report)
    assert all(text.endswith(".") for text in texts(report))


def test_a_repeated_sentence_stands_once(model, lighthouse):
    model.script = in_turn("{}", Said(f"{WORKINGS[0]} " * 30, "length"))
    assert research(TOPIC).running_summary.count(WORKINGS[0]) == 1


@pytest.mark.parametrize(
    ("reply", "invention"),
    [
        ("The provided context says the Velmar Lighthouse is 47 metres tall.", "context"),
        ("The Velmar Lighthouse is 47 metres tall since 1873.", "1873"),
        ("The Velmar Lighthouse is 74 metres tall.", "74 m"),
        ("The Velmar Lighthouse by Ingrid Holm is 47 metres tall.", "Holm"),
        ("The Velmar Lighthouse is not 47 metres tall.", "not 47"),
        ("The Velmar Lighthouse is 47 metres tall [7].", "[7"),
        ("The Velmar Lighthouse is 47 metres tall, see https://example.org/x.", "example.org"),
    ],
)
def test_an_invention_never_reaches_the_report(model, lighthouse, reply, invention):
    model.script = reply
    report = research(QUESTION)
    assert invention not in report.running_summary
    assert FACT in texts(report)


def test_an_invented_name_is_in_no_heading_or_gap(model, lighthouse):
    plan = json.dumps({"questions": ["Why did Ingrid Holm rebuild the Velmar Lighthouse in 1873?"]})
    model.script = in_turn(plan, copying)
    report = research(TOPIC)
    assert "Holm" not in report.running_summary + "".join(report.gaps)


def test_two_true_passages_are_not_fused(web, model):
    web.page("Arden Prize", "The Arden Prize is given each year for poetry.")
    web.page("Birch Medal", "The Birch Medal is given in honour of Tomas Reyle.")
    model.script = "The Arden Prize is given in honour of Tomas Reyle."
    assert model.script not in texts(research("In whose honour is the Arden Prize given?"))
