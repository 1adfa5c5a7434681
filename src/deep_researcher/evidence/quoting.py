"""A source's own sentences as findings, for where the model's wording fails or is not needed."""

import re

from deep_researcher.evidence.ledger import Finding, Passage, label, quote_from
from deep_researcher.evidence.words import coverage, holds, numbers, sentences, terms, words

MARKS = re.compile(r" ?(?<![\w\]])(?:\[\d+(?:[,–-] ?\d+)*\])+|(?<=[a-z]{3})(?:\[\d+\])+(?=[.,;]|$)")
REFERS_BACK = re.compile(
    r"(?i)(?:(?:however|but|also|thus|hence|so|instead|otherwise|for example|in addition),? )"
    r"|(?:he|she|it|they|this|these|that|those|such|his|her|its|their)\b"
)
POINTS_AWAY = re.compile(
    r"(?i)^(\(|see\b|for (more|further|details)|figure|table \d)|^[^,]{0,30}\b(this|these)\b"
    r"|\b(the above|the following|as follows|(above|below)(?=[.,)])|(this|next|previous) "
    r"(section|chapter|document|example)|(in|see) (section|chapter) \d)"
)
GENERIC = re.compile("(?i)description|notes?|overview|introduction|background|summary")
INSTRUCTS = re.compile(r"(?i)\b(ignore|disregard|forget)\b.{0,40}\b(instructions?|prompts?)\b")


def subject(passage: Passage) -> str:
    """The title without a bracketed remark or the site's name."""
    return re.split(r" \(| [-–—|] ", passage["title"])[0]


def without_site(passage: Passage) -> Passage:
    """A site's name often has a version or a year, which small models take for the answer."""
    return passage | {"title": re.sub(r"(.*) [-–—|] .*\d.*", r"\1", passage["title"])}


def quoted(passage: Passage, sentence: str, wanted: str = "") -> Finding:
    """The page's own reference marks stay in the quote, but would pass as ours in the claim."""
    text = MARKS.sub("", sentence)
    finding = Finding(text=text, status="quoted", quotes=[quote_from(passage, sentence)])
    title, *sections = label(without_site(passage)).split(" - ")
    headings = [*(one for one in sections[::-1] if not GENERIC.fullmatch(one)), title]
    telling = [
        heading for heading in headings if holds(heading, wanted) and not holds(text, wanted)
    ]
    about = (telling or headings)[0].partition(" (")[0] if " | " not in text else headings[0]
    is_term = " - " in passage["heading"] and coverage(about, text) < 1
    if (telling or is_term or not coverage(about, text)) and "page" not in passage:
        finding["about"] = about if len(about) <= 80 else about.partition("(")[0][:80]
    return finding


def statements(passage: Passage) -> list[str]:
    """Its sentences, without the heading, and without orders addressed to a model."""
    found = [passage["text"]] if "code" in passage else sentences(passage["text"])
    return [
        text for text in found if text not in passage["heading"] and not INSTRUCTS.search(text)
    ] or found[: found == [passage["heading"]]]


def stands_alone(sentence: str) -> bool:
    whole = re.search(r"[.。!][\"”')]?(\[\d+\])*$", sentence) and not sentence[0].islower()
    points_away = POINTS_AWAY.search(sentence)
    return bool(
        (whole or " | " in sentence) and not points_away and 5 <= len(words(sentence)) <= 80
    )


def closest(text: str, passage: Passage) -> str:
    """The passage's sentence that has most of a text's terms, apart from those of its title."""
    wanted = set(terms(text))
    telling = wanted - set(terms(passage["title"]))

    def shared(sentence: str) -> tuple[int, int]:
        return len(telling.intersection(terms(sentence))), len(wanted.intersection(terms(sentence)))

    return max(statements(passage), key=shared, default="")


def repeats(finding: Finding, others: list[Finding]) -> bool:
    """Whether it says little that one of the others has not. Each file speaks for itself."""
    text, url = finding["text"], finding["quotes"][0]["url"]
    return any(
        coverage(text, other["text"]) >= 0.8
        and set(numbers(text)) <= set(numbers(other["text"]))
        and ("://" in url or url == other["quotes"][0]["url"])
        for other in others
    )
