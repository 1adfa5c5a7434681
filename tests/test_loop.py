"""The loop as a whole: what it finds, how sure it is, and why it stops."""

import itertools
import json

import pytest
from samples import FACT, QUESTION, TOPIC, WORKINGS, cited_urls, passage, texts, warned
from servers import Reply, copying, in_turn

from deep_researcher import ResearchError, research
from deep_researcher.evidence.ranking import scored, without_namesakes
from deep_researcher.evidence.words import count_tokens

UNANSWERED = json.dumps({"questions": ["Who painted the harbour crane?"]})


def test_one_fact_takes_one_loop_and_one_call(lighthouse):
    report = research(QUESTION)
    assert (report.answer, report.stop_reason, report.gaps) == (FACT, "confident", [])
    assert report.claims[0]["citations"] == [{"source_id": 1, "quote": FACT}]
    assert report.sources_gathered[0]["url"] == lighthouse
    assert (report.research_loop_count, report.usage["calls"]) == (1, 1)
    assert report.trail[0]["queries"] == [QUESTION]


def test_a_lead_is_followed_to_a_second_page(web):
    book = web.page("Winter Orchard", "Winter Orchard is a novel by the author Ilse Varnek.")
    author = web.page("Ilse Varnek", "Ilse Varnek died in 1962.")
    web.index["/ilse-varnek"][1].intersection_update({"ilse", "varnek"})
    report = research("When did the author of Winter Orchard die?")
    assert "1962" in report.answer
    assert (cited_urls(report, "novel"), cited_urls(report, "1962")) == ({book}, {author})


def test_nothing_relevant_gives_a_report_that_says_so(web, model):
    web.page("Tall tales", "Porridge is best cooked slowly, with a pinch of salt.")
    model.script = FACT
    report = research(QUESTION)
    assert (report.answer, report.claims, report.stop_reason) == ("", [], "no_new_queries")
    assert report.confidence <= 2
    assert "do not answer" in report.running_summary
    assert len(web.queries) == len(set(web.queries))


@pytest.mark.parametrize(
    ("title", "text", "answers"),
    [
        ("Korrin Lighthouse", "The Korrin Lighthouse is 31 metres tall.", False),
        ("Velmar Head Lighthouse", "The Velmar Head Lighthouse is 31 metres tall.", True),
        ("Korrin Lighthouse", f"It is the twin of the next one along the coast. {FACT}", True),
    ],
)
def test_a_namesakes_page_answers_only_if_it_names_the_subject(web, title, text, answers):
    web.page(title, text)
    assert bool(research(QUESTION).answer) == answers


def test_a_relatives_page_is_no_namesakes():
    pages = [
        passage("Ilse Varnek is the daughter of Otto Varnek.", "Ilse Varnek"),
        passage("His father was a miller.", "Otto Varnek", "https://b.org"),
        passage("His father was a judge.", "Karl Varnek", "https://c.org"),
    ]
    assert without_namesakes("Who is the grandfather of Ilse Varnek?", pages) == pages[:2]


def test_a_false_premise_gets_what_the_sources_say(web, model):
    web.page("Velmar Lighthouse", "The Velmar Lighthouse was built in 1871 and still stands.")
    model.script = "The Velmar Lighthouse was demolished in 1871."
    report = research("When did Napoleon demolish the Velmar Lighthouse?")
    assert report.confidence <= 4
    assert texts(report) == ["The Velmar Lighthouse was built in 1871 and still stands."]


@pytest.mark.parametrize("limit", [{"max_web_research_loops": 1}, {"research_depth": "quick"}])
def test_one_loop_means_one(web, model, lighthouse, limit):
    model.script = in_turn(UNANSWERED, copying)
    report = research(TOPIC, **limit)
    assert (report.research_loop_count, report.stop_reason) == (1, "max_loops")
    assert report.gaps == ["Who painted the harbour crane?"]
    assert report.confidence < 8


def test_no_gaps_stops_below_the_confidence_asked_for(lighthouse):
    assert research(QUESTION, min_confidence=10).stop_reason == "no_gaps"


def test_the_deadline_keeps_what_was_read(model, lighthouse):
    model.script = model.silence
    report = research(QUESTION, max_seconds=2)
    assert (report.stop_reason, texts(report)[0]) == ("deadline", FACT)
    assert "incomplete" in report.running_summary


def test_a_model_that_dies_in_loop_two_leaves_the_report_so_far(strong, web, lighthouse):
    web.page("Harbour crane", "Odile Brandt painted the harbour crane.")
    strong.script = in_turn("{}", WORKINGS[0], UNANSWERED, Reply({"error": "gone"}, 404))
    report = research(TOPIC, min_confidence=10)
    assert (report.stop_reason, report.research_loop_count) == ("error", 2)
    assert WORKINGS[0] in texts(report)
    assert "incomplete" in report.running_summary


def test_a_silent_model_times_out_by_name(model, lighthouse):
    model.script = model.silence
    with pytest.raises(ResearchError, match=r"tiny at .* timed out.*MODEL_TIMEOUT"):
        research(QUESTION, model_timeout=0.3)


def test_a_slow_model_that_is_working_is_not_cut_off(model, lighthouse):
    def dripping():
        for word in FACT.split():
            model.closed.wait(0.25)
            yield (
                json.dumps({"message": {"role": "assistant", "content": f"{word} "}}) + "\n"
            ).encode()
        yield b'{"message": {"role": "assistant"}, "done": true, "done_reason": "stop"}\n'

    model.script = Reply(dripping())
    assert research(QUESTION, model_timeout=1.5).answer == FACT


def test_a_fact_in_a_megabyte_is_found_within_a_small_window(web, model):
    filler = "".join(
        f"<p>Ferry {n} leaves the quay when the tide allows it.</p>" for n in range(9500)
    )
    web.page("Coast", f"{filler}<p>{FACT}</p>{filler}")
    assert research(QUESTION).answer == FACT
    assert max(map(count_tokens, model.prompts)) < 4096


def test_chinese_prompts_are_budgeted_with_one_window(web, model):
    url = web.page(
        "灯塔",
        "".join(f"<p>{f'维尔玛灯塔的第{n}层用透镜工作。' * 15}</p>" for n in range(40)),
        "/p",
    )
    web.routes["/search"] = {"results": [{"url": url, "title": "灯塔"}]}
    report = research("为什么维尔玛灯塔用透镜工作？", context_window=2048)
    assert cited_urls(report, "透镜") == {url}
    assert max(len(prompt.encode()) for prompt in model.prompts) < 2048 + 300
    assert {call.json["options"]["num_ctx"] for call in model.asked("/api/chat")} == {2048}


def test_prompts_do_not_grow_over_ten_loops(strong, web):
    numbers = itertools.count(100)

    def search(request):
        parts = [next(numbers) for _ in range(5)]
        text = "In the Velmar Lighthouse, gear {0} works with {1} teeth."
        urls = [web.page(f"Gear {n}", text.format(n, n * 7)) for n in parts]
        return {"results": [{"url": url} for url in urls]}

    def script(prompt):
        if "JSON" in prompt:
            return json.dumps({"questions": [f"Velmar Lighthouse gear teeth {next(numbers)}"]})
        return "unknown"

    web.routes["/search"], strong.script = search, script
    assert research(TOPIC, research_depth="deep").research_loop_count == 10
    sizes = [len(prompt) for prompt in strong.prompts if prompt.startswith("You are researching")]
    assert max(sizes[-5:]) < 1.2 * max(sizes[:5])


def test_two_values_are_a_dispute_and_earn_one_more_search(web):
    dated = '<meta name="date" content="{}">'.format
    web.page("Survey", FACT, head=dated("2019-05-01"))
    web.page("Guide", "The Velmar Lighthouse is 52 metres tall.", head=dated("2023-02-01"))
    report = research(QUESTION)
    assert {claim["status"] for claim in report.claims} == {"disputed"}
    section = report.running_summary.partition("## Where sources disagree")[2].partition("##")[0]
    assert all(words in section for words in ("47 metres", "52 metres", "2019-05", "2023-02"))
    assert (report.confidence < 8, len(web.queries)) == (True, 2)


def test_different_things_with_different_values_are_no_dispute(web, lighthouse):
    web.page("Korrin Lighthouse", "The Korrin Lighthouse is 52 metres tall.")
    report = research(QUESTION)
    assert report.answer == FACT
    assert all(claim["status"] != "disputed" for claim in report.claims)


def test_a_second_source_raises_confidence_and_a_copy_does_not(web, lighthouse):
    alone = research(QUESTION).confidence
    for n in range(3):
        web.page("Velmar Lighthouse", " ".join([FACT, *WORKINGS]), f"/copy-{n}")
    copied = research(QUESTION, fresh=True)
    assert (copied.confidence, len(copied.sources_gathered)) == (alone, 1)
    web.page(
        "Harbour survey", f"Surveyors came by boat last spring and measured everything. {FACT}"
    )
    assert research(QUESTION, fresh=True).confidence == alone + 1


def test_at_depth_a_single_site_earns_one_search_and_a_mark(web, lighthouse):
    report = research(QUESTION, research_depth="deep")
    assert len(web.queries) == 2
    assert "rests on a single site" in report.running_summary


def test_min_sources_says_why_it_fell_short(lighthouse):
    assert warned(research(TOPIC, min_sources=4), "cites 1 of the 4 sources")


def test_a_page_is_ranked_as_being_about_what_its_address_names():
    own, other = (
        passage("The lamp turns twice a minute.", url=f"https://{site}.org/lamp")
        for site in ("velmar", "korrin")
    )
    ranked = scored(["How fast does the Velmar lamp turn?"], [other, own], lambda *_: None, 2)
    assert [one["url"] for one in ranked] == [own["url"], other["url"]]


def test_what_one_person_did_in_two_years_is_no_dispute(web):
    web.page("Ilse Varnek", "Ilse Varnek was a poet who left Graz in 1921.")
    web.page("Graz", "Ilse Varnek was a poet who won the Arden Prize in 1950.")
    assert "disputed" not in [claim["status"] for claim in research("Who was Ilse Varnek?").claims]


def test_pages_on_someone_else_give_no_answer_and_no_leads(web):
    web.page("Tomas Reyle", "The father of Tomas Reyle was born in Oslo, as Anton Reyle.")
    report = research("Where was the father of Ilse Varnek born?")
    assert (report.claims, [query for query in web.queries if "Anton" in query]) == ([], [])
