"""What people type is more than a question."""

import json

import pytest
from samples import FACT, QUESTION, TOPIC, WORKINGS, cited_urls, pdf, texts, warned
from servers import in_turn

from deep_researcher import research
from deep_researcher.evidence import topic


def test_a_url_in_the_topic_is_read(web):
    web.routes["/unlisted"] = f"<title>Light</title><p>{' '.join(WORKINGS)}</p>"
    assert cited_urls(research(f"Summarise {web.url}/unlisted"), "lens") == {f"{web.url}/unlisted"}


def test_summarise_this_paper(model, tmp_path):
    (tmp_path / "study.pdf").write_bytes(pdf("\n".join(WORKINGS)))
    report = research("Summarise this paper", docs_path="study.pdf")
    assert cited_urls(report, "lens") == {str(tmp_path / "study.pdf")}


def test_wishes_shape_the_report_and_are_never_searched(web, lighthouse):
    report = research(f"{TOPIC} In a table, under 200 words, for a beginner")
    assert "|---|" in report.running_summary
    assert not any(
        word in " ".join(web.queries + report.gaps) for word in ("table", "200", "beginner")
    )
    assert warned(report, "not: for a beginner")


def test_a_table_can_be_what_is_asked_about():
    assert topic.split_wishes("How many columns fit in a table?")[1] == ""


def test_an_outline_becomes_the_plan(web, lighthouse):
    report = research("The Velmar Lighthouse", report_instructions="Outline: lens; clockwork motor")
    assert {"lens: The Velmar Lighthouse", "clockwork motor: The Velmar Lighthouse"} <= set(
        web.queries
    )
    lens, motor = report.running_summary.split("\n## ")[1:3]
    assert (lens.startswith("lens"), WORKINGS[0] in lens) == (True, True)
    assert (motor.startswith("clockwork motor"), WORKINGS[1] in motor) == (True, True)


def test_the_latest_is_the_newest_page_whatever_year_the_model_adds(web, model):
    dated = '<meta name="date" content="{}">'.format
    web.page("Old", "The latest version of Quillbase is 3.1.", head=dated("2023-04-01"))
    web.page("New", "The latest version of Quillbase is 5.2.", head=dated("2026-06-01"))
    report = research("What is the latest version of Quillbase?")
    assert "5.2" in report.answer
    assert "2026-06-01" in report.running_summary.partition("##")[0]
    model.script = json.dumps({"questions": ["What changed in Quillbase in 2023?"]})
    research("Explain the latest version of Quillbase")
    assert "What changed in Quillbase?" in web.queries


def test_a_long_question_is_searched_within_the_strictest_limits(web, lighthouse):
    research(" ".join(f"coastal{n}" for n in range(60)) + f". {QUESTION}")
    assert "Velmar" in web.queries[0]
    assert all(len(query) <= 400 and len(query.split()) <= 50 for query in web.queries)


def test_french_over_english_pages(web, model, lighthouse):
    french = "Le phare de Velmar mesure 47 mètres de haut."
    model.script = in_turn(QUESTION, french)
    report = research("Quelle est la hauteur du phare de Velmar ?")
    assert report.answer == french
    assert report.claims[0]["citations"][0]["quote"] == FACT
    assert "## Confiance" in report.running_summary


def test_the_language_can_be_chosen(model, lighthouse):
    assert "## Quellen" in research(QUESTION, research_language="German").running_summary
    assert "Write in German" in model.prompts[0]


def test_a_comparison_covers_every_side(web):
    web.page("Quillbase", "Quillbase stores its rows in a single compressed file.")
    web.page("Ferrodb", "Ferrodb stores its rows in memory, and forgets them on restart.")
    report = research("Compare Quillbase and Ferrodb")
    assert {text.split()[0] for text in texts(report)} == {"Quillbase", "Ferrodb"}


@pytest.mark.parametrize(
    ("question", "narrow"),
    [(QUESTION, True), ("who built it", True), (TOPIC, False), ("Lighthouses", False)],
)
def test_narrow_or_broad(question, narrow):
    assert topic.is_narrow(question, "en") is narrow


def test_another_products_manual_is_not_quoted(web):
    text = "The write-ahead log does its work by appending changes to a file of {} pages."
    own = web.page("The log of Velmar", text.format(1000))
    web.page("The log of Korrin", text.format(16).replace("appending", "shipping the new"))
    assert cited_urls(research("How does the write-ahead log work in Velmar?"), "log") == {own}
