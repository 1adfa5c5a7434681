"""Which language a text is in."""

from functools import cache
from typing import Any

from deep_researcher.evidence.words import LANGUAGES, fold, words

FUNCTION_WORDS = {
    code: frozenset(fold(rules["function_words"]).split()) for code, rules in LANGUAGES.items()
}


@cache
def identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def votes_in(text: str) -> dict[str, int]:
    found = words(text[:2000])
    return {code: len(own.intersection(found)) for code, own in FUNCTION_WORDS.items()}


def looks_english(text: str) -> bool:
    """A quick guess, which gives code and tables the benefit of the doubt."""
    votes = votes_in(text)
    plain_letters = len(text.encode("ascii", "ignore")) >= 0.8 * len(text)
    return plain_letters and max(votes.values()) <= max(votes["en"], 1)


def language_of(text: str) -> str:
    """An ISO 639-1 code. Loading the identifier takes half a second, so English skips it."""
    votes = votes_in(text)
    best = max(votes, key=lambda code: votes[code])
    if best == "en" and (
        votes["en"] >= 3 or (text.isascii() and votes["en"] == sum(votes.values()))
    ):
        return "en"
    code, probability = identifier().classify(text[:2000])
    return str(code) if probability > 0.6 else best


def language_code(name: str) -> str:
    """The code for "French", "fr" or "fr-CA". An unlisted language stays as it was typed."""
    typed = name.casefold().replace("_", "-").partition("-")[0]
    known = (code for code, rules in LANGUAGES.items() if typed in (code, *rules["names"]))
    return next(known, name)


def language_name(code: str) -> str:
    if code in LANGUAGES:
        return str(LANGUAGES[code]["names"][0].title())
    return f"the language with the ISO code '{code}'" if len(code) <= 3 else code
