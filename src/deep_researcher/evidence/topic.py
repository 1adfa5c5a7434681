"""Take apart what the user typed: the question, the pages it names, and wishes for the report."""

import re

from deep_researcher.errors import SettingsError
from deep_researcher.evidence.words import LANGUAGES, sentences, terms

MAX_LENGTH = 2000
ADDRESS = re.compile(r"https?://[^\s<>\"]*[^\s<>\".,;:!?]")
WISH = r"""(?:
    (?:in|as|with|use|using|include)\ an?\ (?:\w+\ )?(?:table|list|paragraph|checklist)
  | (?:in|as|use|using)\ bullet(?:s|\ points)
  | (?:keep\ it\ )?
    (?:in|under|within|at\ most|about|max|in\ under|(?:in\ )?(?:no\ more|less|fewer)\ than)
    \ \d+\ (?:words|sentences)
  | for\ (?:an?\ )?(?:complete\ )?
    (?:beginner|expert|child|non-expert|layperson|executive|manager)s?
  | in\ (?:plain|simple)\ (?:english|terms|words|language)
  | keep\ it\ (?:short|brief|simple)
  | briefly
)"""
LEAD_IN = r"""(?:please\ )?(?:
    (?:answer|reply|respond|explain|write|put|present|show|format)(?:\ it|\ this|\ the\ answer)?[ ]
)?"""
WISHES = re.compile(
    rf"(?ix)([,;:?.!(\n]|\ [-–—])?\s*\b"
    rf"({LEAD_IN}{WISH}(?:(?:[,.;]?\ (?:and\ )?){LEAD_IN}{WISH})*)[.)]?$"
)
ABOUT_THE_DOCUMENT = set(
    terms(
        "summarise summarize summary overview explain describe review give me please main key "
        "point findings say paper document file page article text pdf report folder note "
        "contract tldr"
    )
)


def checked(topic: object) -> str:
    text = topic.encode(errors="replace").decode().strip() if isinstance(topic, str) else ""
    if not re.search(r"\w", text):
        raise SettingsError('The topic is empty. Give a question, such as "Why is the sky blue?"')
    if len(text) > MAX_LENGTH:
        raise SettingsError(
            f"The topic has {len(text):,} characters, and the limit is {MAX_LENGTH:,}. "
            "Shorten it; long texts belong in --docs."
        )
    return text


def split_wishes(topic: str) -> tuple[str, str]:
    """Wishes stand apart at the end: "columns in a table?" is part of the question."""
    text = " ".join(topic.split())
    found = WISHES.search(text)
    if found and found.start() and (found[1] or re.search(r"\d+ (words|sentences)", found[2])):
        return text[: found.start()] + ("?" if found[1] == "?" else ""), found[2]
    return text, ""


def addresses(topic: str) -> list[str]:
    found = ADDRESS.findall(topic)
    return [url if url.count("(") >= url.count(")") else url.rstrip(").,") for url in found]


def without_addresses(topic: str) -> str:
    return " ".join(ADDRESS.sub("", topic).split())


def asks_for_summary(question: str) -> bool:
    """As in "Summarise this paper": it has no subject but the document."""
    return ABOUT_THE_DOCUMENT.issuperset(terms(without_addresses(question)))


def asks_for_latest(question: str) -> bool:
    return any(re.search(rules["latest"], question.casefold()) for rules in LANGUAGES.values())


def is_narrow(question: str, language: str) -> bool:
    """Whether one fact can answer it."""
    rules, text = LANGUAGES.get(language), question.casefold()
    if asks_for_summary(question) or len(re.findall("[?？]", without_addresses(text))) > 1:
        return False
    if not rules:
        return text.endswith(("?", "？"))
    if any(re.search(rules["broad"], sentence) for sentence in sentences(text)):
        return False
    return text.endswith(("?", "？")) or bool(re.search(rules["asks"], text))


def outline(wishes: str) -> list[str]:
    """Sections that the reader listed: on lines, numbered, or after "Outline:"."""
    items = re.findall(r"(?m)^\s*(?:[-*•]|#+|\d+[.)])\s+(.+)", wishes)
    if len(items) < 2:
        items = re.split(r"(?:^|\s)\(?\d+[.)]\s+", wishes)[1:]
    if len(items) < 2 and (
        listed := re.search(r"(?i)\b(?:outline|sections|headings)\s*:\s*(.+)", wishes)
    ):
        items = re.split(";" if ";" in listed[1] else ",", listed[1].partition(". ")[0])
    titles = [item.partition(". ")[0].strip(" ,;.\r").removeprefix("and ") for item in items]
    sections = [
        title for title in titles if title and not re.fullmatch(f"(?ix){LEAD_IN}{WISH}", title)
    ]
    return sections if len(sections) >= 2 else []


def word_limit(wishes: str) -> int | None:
    found = re.search(r"(?i)(\d[\d,]*)[ -]words?\b", wishes)
    return int(found[1].replace(",", "")) if found else None


def sides(question: str) -> dict[str, str]:
    """For a comparison, each thing compared, with the question as it applies to that alone."""
    thing = r"(?:(?:an?|the) )?(?:[A-Z][\w+#.-]*(?: [A-Z\d][\w+#.-]*)*(?<![.])|[\w+#/-]+)"
    text, compares = re.subn(
        r"(?i)^compare |^what (is|are) the (main )?differences? between |^differences? between ",
        "",
        question,
    )
    joint = "or|vs\\.?|versus" + "|and|with|to(?= [A-Z]| an? | the )" * compares
    found = re.search(rf"\b((?:{thing}, )*{thing}),? (?:{joint}) ({thing})", text)
    things = [*found[1].split(", "), found[2]] if found else []
    if not found or not all(map(terms, things)) or things[-1] == "not":
        return {}
    if found.start() and things[0][0].isupper() != things[-1][0].isupper():  # "of Rust and say"
        return {}
    return {one: f"{text[: found.start()]}{one}{text[found.end() :]}" for one in things}
