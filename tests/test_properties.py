"""What holds for any page and any reply. `--hypothesis-profile fuzz` tries far more of them."""

import re
from contextlib import suppress
from itertools import cycle

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from samples import FACT, QUESTION, TOPIC, WORKINGS, pdf, word_file

from deep_researcher import research
from deep_researcher.engines.protocol import keywords
from deep_researcher.errors import SettingsError, UnreadableError
from deep_researcher.evidence import topic
from deep_researcher.evidence.copies import page_from
from deep_researcher.evidence.words import count_tokens
from deep_researcher.llm import replies
from deep_researcher.nodes.generate_query import proposed
from deep_researcher.reading import formats
from deep_researcher.settings import RunSettings

SENTENCES = [FACT, *WORKINGS, "The Velmar Lighthouse is 52 metres tall.", "It is not red [7]."]
TAGS = ["p", "h1", "h2", "pre", "code", "li", "dl", "dt", "dd", "table", "tr", "th", "td", "nav"]
HTML = [f"<{slash}{tag}>" for tag in TAGS for slash in ("", "/")] + [
    '<td colspan="999999" rowspan="x">',
    '<meta charset="utf-16">',
    '<meta name="citation_date" content="0000/99">',
    '<script type="application/ld+json">[1]</script>',
    "&#0;",
]
MARKDOWN = ["\n", "\n\n", "\r", "## ", "- ", "|", "\n|---|---|\n", "```", "`", '"', ",", ";", "[1]"]
MODELS = ["[P1]", "[P99]", "[inferred]", "<think>", "</think>", "unknown", "[a](http://b.c)"]
JSON = ['{"questions": [', '{"question": ', '"Why a lens?"', '"queries":', "[", "]", "}", ",", "1"]
WISHES = ["Outline:", "in a table", "under 0 words", " vs ", "Compare ", "http://[", "?", "1. "]


def made_of(*pieces):
    odd = st.text(max_size=12)
    return st.lists(st.sampled_from([p for some in pieces for p in some]) | odd, max_size=40).map(
        " ".join
    )


@st.composite
def damaged(draw, data):
    changed = bytearray(data)
    for _ in range(draw(st.integers(0, 4))):
        at = draw(st.integers(0, len(data)))
        changed[at : at + draw(st.integers(0, 4))] = draw(st.binary(max_size=4))
    return bytes(changed)


PAGES = made_of(SENTENCES * 8, HTML, [" ".join(WORKINGS) * 60])
REPLIES = made_of(SENTENCES * 4, MARKDOWN, MODELS, JSON)
FILES = {
    "text/html": PAGES.map(str.encode) | st.binary(),
    "text/markdown": made_of(SENTENCES, MARKDOWN, HTML).map(str.encode),
    "text/plain": made_of(SENTENCES, MARKDOWN).map(str.encode) | st.binary(),
    "text/csv": made_of(SENTENCES, MARKDOWN).map(str.encode) | st.binary(),
    "application/pdf": damaged(pdf(FACT, "\n".join(WORKINGS))),
    formats.WORD: damaged(word_file(FACT)),
}


def text_of(page, url):
    with suppress(UnreadableError):
        blocks = formats.read(page.encode(), "text/html; charset=utf-8", url).blocks
        return "\n".join(block.text for block in blocks)


@settings(
    max_examples=settings.default.max_examples // 3,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(
    st.lists(PAGES, min_size=1, max_size=3),
    st.lists(REPLIES, min_size=1, max_size=4),
    st.sampled_from([QUESTION, TOPIC]),
    st.sampled_from([2048, 4096, 16_000]),
)
@example([f"<p>{FACT} {WORKINGS[0]}", f"<p>{SENTENCES[3]} {WORKINGS[1]}"], [FACT], QUESTION, 16_000)
def test_a_run_ends_and_its_citations_hold(web, model, pages, said, question, window):
    web.index.clear()
    model.prompts.clear()
    urls = [web.listed("Velmar Lighthouse", page, f"/{n}") for n, page in enumerate(pages)]
    model.script = lambda prompt, said=cycle(said): next(said)  # noqa: B008
    report = research(question, context_window=window, fresh=True)

    assert report.stop_reason in ("confident", "no_gaps", "max_loops", "no_new_queries")
    assert all(count_tokens(prompt) < window for prompt in model.prompts)
    sources = {source["id"]: source["url"] for source in report.sources_gathered}
    cited = {one["source_id"] for claim in report.claims for one in claim["citations"]}
    prose = re.sub(r"(?s)(`+).*?\1", "", report.running_summary.rpartition("\n## ")[0])
    assert set(map(int, re.findall(r"(?<!\\)\[(\d+)\]", prose))) <= cited <= set(sources)
    texts = {url: text_of(page, url) for url, page in zip(urls, pages, strict=True)}
    for claim in report.claims:
        assert claim["citations"]
        assert all(one["quote"] in texts[sources[one["source_id"]]] for one in claim["citations"])


@pytest.mark.parametrize("control", ["\x0c", "&#27;", "\ufffe"])
def test_a_control_character_reads_as_a_space(control):
    assert text_of(f"<p>A<nav>b</nav>{control}light<br>{control}house", "u") == "A light house"


def test_a_word_file_with_damaged_packing_is_called_damaged():
    data = word_file(FACT)
    with pytest.raises(UnreadableError, match="damaged"):
        formats.read(data[:49] + b"\0\0" + data[51:], formats.WORD, "a.docx")


@pytest.mark.parametrize("kind", FILES)
@given(st.data())
def test_a_file_is_cut_into_its_own_words_or_called_unreadable(kind, data):
    read = formats.read if kind == formats.WORD else formats.parsed  # ours may not even trip
    with suppress(UnreadableError):
        document = read(data.draw(FILES[kind]), kind, "http://127.0.0.1/page")
        whole = "\n".join(block.text for block in document.blocks)
        assert all(passage["text"] in whole for passage in page_from(document)["passages"])


@given(REPLIES)
def test_any_reply_is_read(reply):
    assert reply.strip().startswith(replies.without_broken_end(reply))
    assert "<think>" not in replies.without_reasoning(reply)
    assert all(question["queries"] for question in proposed(reply, TOPIC, TOPIC))


@given(made_of([TOPIC], WISHES, MARKDOWN))
def test_any_topic_is_read_or_refused(typed):
    with suppress(SettingsError):
        question, wishes = topic.split_wishes(topic.checked(typed))
        assert question
        assert all([*topic.outline(wishes), *topic.sides(question), *keywords(question)])
        assert all(address in question for address in topic.addresses(question))


@given(st.sampled_from(list(RunSettings.model_fields)), made_of(WISHES, ["2024", "-", "1e999"]))
@example("sites", ",")
def test_any_setting_is_taken_for_good_or_refused(name, value):
    with suppress(SettingsError):
        stored = RunSettings(**{name: value}).model_dump()
        try:
            assert RunSettings(**stored).model_dump() == stored
        except SettingsError:
            pytest.fail("A run's settings are read again at each step.")
