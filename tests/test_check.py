"""The claim check's own rules, which hold with or without the entailment model."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from samples import passage

from deep_researcher.evidence.checker import Checker
from deep_researcher.evidence.drafts import Draft
from deep_researcher.evidence.passages import PASSAGE_BYTES, Block, Document, cut
from deep_researcher.evidence.support import support
from deep_researcher.evidence.words import sentences

PASSAGES = [
    passage(
        "Ilse Varnek was born in Graz on 4 May 1901. She wrote 12 novels before the war. "
        "The archive does not lend manuscripts. Its reading room closes after 30 minutes.",
        "Ilse Varnek",
    ),
    passage(
        "Tomas Reyle founded the Birch Society in Oslo in 1950.", "Tomas Reyle", "https://b.org"
    ),
    passage("维尔玛灯塔高47米。它不对游客开放。", "灯塔", "https://c.org"),
]


def unsure(evidence, claim):
    return None


def gullible(evidence, claim):
    return 1.0


@pytest.mark.parametrize(
    "claim",
    [
        "Ilse Varnek was born in 1901 in Graz.",
        "Varnek wrote twelve novels before the war.",
        "The archive doesn't lend manuscripts.",
        "Ilse Varnek was born in Graz, while Tomas Reyle founded the Birch Society.",
        "维尔玛灯塔高47米。",
    ],
)
def test_a_true_claim_gets_verbatim_quotes(claim):
    quotes = support(claim, PASSAGES, unsure)
    assert quotes
    assert all(
        any(q["quote"] in p["text"] for p in PASSAGES if p["url"] == q["url"]) for q in quotes
    )


@pytest.mark.parametrize(
    "claim",
    [
        "Ilse Varnek was born in Graz on 4 May 1910.",
        "Ilse Varnek was born in Graz on 4 June 1901.",
        "Ilse Varnek was born in Graz on 12 May 1901.",
        "Ilse Varnek was born in Oslo on 4 May 1901.",
        "Ilse Varnek was not born in Graz.",
        "Ilse Varnek wrote 12 novels after the war.",
        "The archive does lend manuscripts.",
        "Ilse Varnek wrote $12 novels before the war.",
        "Its reading room closes after 30 hours.",
        "Ilse Varnek founded the Birch Society in Oslo.",
        "维尔玛灯塔高52米。",
        "它对游客开放。",
    ],
)
def test_no_model_can_pass_a_changed_number_name_or_negation(claim):
    assert support(claim, PASSAGES, gullible) == []


def test_names_that_begin_alike_are_told_apart():
    born = [passage("Alexandra Holm is an Australian poet.")]
    assert support("Alexander Holm is an Australian poet.", born, gullible) == []
    assert support("Alexandra Holm is a poet of Australia.", born, gullible)


def test_a_negation_in_other_words_needs_the_entailment_model():
    rule = [passage("The archive does not lend manuscripts, except to members.")]
    claim = "The archive lends manuscripts only to members."
    assert [bool(support(claim, rule, judge)) for judge in (gullible, unsure)] == [True, False]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("It raises asyncio.CancelledError in __main__ [P1].", [0]),
        ("**Errors.** It raises asyncio.CancelledError in __main__ [P1].\n\n[P1]", [0]),
        ("Page: The old loop closes after 30 seconds.", [1]),
        ("The page: The old loop closes after 30 seconds.", [1]),
        ("The old loop closes after 40 seconds [P1].", [1]),
        ("Ingrid Holm wrote a runner [P1]. Tasks use it to close the old loop [P1].", [1]),
    ],
)
def test_a_paragraph_reads_well_after_the_check(written, shown):
    source = [
        "It raises asyncio.CancelledError in __main__.",
        "The old loop closes after 30 seconds.",
    ]
    draft = Draft(Checker([passage(" ".join(source))], gullible, "How?", "en", True), written)
    texts = [finding["text"] for part in draft.read() for finding in part["pieces"]]
    assert texts == [source[n] for n in shown]


def test_a_sentence_that_ends_in_its_negation_supports_itself():
    claim = "The archive does not."
    assert support(claim, [passage(f"Shops lend. {claim}")], unsure)
    assert not support(claim, [passage("The archive lends, but the shop does not.")], gullible)


FRAGMENTS = [
    *PASSAGES[0]["text"].split(". "),
    "[P1]",
    "[P9]",
    "[inferred]",
    "\n",
    "\n\n",
    "|",
    "## ",
]


@given(st.lists(st.sampled_from([*FRAGMENTS, "```", "|---|", ". ", "- "]) | st.text(max_size=9)))
def test_whatever_is_written_every_quote_is_verbatim(pieces):
    draft = Draft(Checker(PASSAGES, unsure, "Who?", "en", may_infer=True), " ".join(pieces))
    draft.read()
    texts = {one["url"]: one["text"] for one in PASSAGES}
    assert all(f["quotes"] for f in draft.kept)
    assert all(q["quote"] in texts[q["url"]] for f in draft.kept for q in f["quotes"])


@given(st.lists(st.text(max_size=40), max_size=9), st.integers(1, 60), st.booleans())
def test_cutting_loses_no_text(pieces, times, code):
    text = " ".join(pieces) * times
    passages = cut(Document({"url": "u", "title": "t", "kind": "web"}, [Block(text, code=code)]))
    assert "".join("".join(one["text"] for one in passages).split()) == "".join(text.split())


@given(
    st.lists(
        st.sampled_from([*'A.é\u2003\xa0 。("', ". ", "ab", "1."]) | st.characters(codec="utf-8")
    )
)
@example(["A", "\u2003", ". b"])
def test_sentences_are_verbatim_and_lose_nothing(pieces):
    found = sentences(text := "".join(pieces))
    assert all(sentence in text for sentence in found)
    assert "".join("".join(found).split()) == "".join(text.split())


@pytest.mark.parametrize("bullet", "•▪➤")
def test_a_list_item_has_sentences_too(bullet):
    assert sentences(f"{bullet} It is old. It is tall.") == [f"{bullet} It is old.", "It is tall."]


def test_a_block_just_over_the_limit_gains_no_line_break():
    parts = [f"It is {'o' * (PASSAGE_BYTES - 20)}ld.", "It is tall."]
    passages = cut(Document({"url": "u", "title": "t", "kind": "web"}, [Block(" ".join(parts))]))
    assert [one["text"] for one in passages] == parts


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("Page - Limits: The limit is 260 letters.", "The limit is 260 letters."),
        ("Old limits: The limit is 260 letters.", "Old limits: The limit is 260 letters."),
        ("The limit is 260 letters these days.", "The limit is 260 letters these days."),
    ],
)
def test_a_copied_label_goes_and_a_qualifier_stays(written, kept):
    source = passage("The limit is 260 letters.") | {"heading": "Old limits"}
    checker = Checker([source], gullible, "What is the limit these days?", "en", False)
    assert checker.sentence(written)["text"] == kept
