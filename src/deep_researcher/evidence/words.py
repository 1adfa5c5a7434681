"""Text as ranking and the claim check see it: terms, numbers, names and sentences."""

import re
import tomllib
import unicodedata
from functools import lru_cache
from importlib.resources import files
from itertools import pairwise

import sentencex
from Stemmer import Stemmer

LANGUAGES = tomllib.loads(files(__package__).joinpath("languages.toml").read_text("utf-8"))
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Thai, kana, Han, Hangul
LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0900-\u0dff])"  # Indic vowel signs are not \w
NUMBER = r"\d+(?:[.,^]\d+)*"
TOKEN = re.compile(rf"[{UNSPACED}]+|{NUMBER}(?!{LETTER})|{LETTER}+")
DOTTED = re.compile(r"(?<=[a-z_)]{2})\.(?=[A-Z]\w|_)")  # asyncio.Task, which is not two sentences
BULLET = re.compile("[•⁃⁌⁍■-➿]")
IS_UNSPACED = re.compile(f"[{UNSPACED}]")
NAME_LINKS = frozenset(
    {"of", "the", "de", "del", "da", "di", "du", "la", "le", "van", "von", "der"}
)
COUNTING = "two three four five six seven eight nine ten eleven twelve"
NUMBER_WORDS = (
    {word: str(n) for n, word in enumerate(COUNTING.split(), 2)}
    | {
        word: str(10 * n)
        for n, word in enumerate(["twenty", "thirty", "forty", "fifty", "sixty"], 2)
    }
    | {"fifteen": "15"}
)
ENGLISH, RUSSIAN = Stemmer("english"), Stemmer("russian")


def fold(text: str) -> str:
    """Without case or accents."""
    if not text.isascii():
        bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
        text = unicodedata.normalize("NFC", bare)
    return text.casefold()


def words(text: str) -> list[str]:
    """Scripts that have no spaces are cut into overlapping pairs of characters."""
    found: list[str] = TOKEN.findall(fold(text))
    if not IS_UNSPACED.search(text):
        return found
    return [
        piece
        for word in found
        for piece in (
            map("".join, pairwise(word)) if word[1:] and IS_UNSPACED.match(word) else [word]
        )
    ]


def listed(key: str) -> frozenset[str]:
    return frozenset(fold(word) for rules in LANGUAGES.values() for word in rules[key].split())


FUNCTION_WORDS, NEGATIONS = listed("function_words"), listed("negations")


def root(word: str) -> str:
    return str((RUSSIAN if "а" <= word[0] <= "я" else ENGLISH).stemWord(word))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    if not word.isalpha() and not re.search("[\u0900-\u0dff]", word):
        return plain_number(word)
    # Six letters stand in for a stemmer in the languages that have none here.
    return NUMBER_WORDS.get(word) or root(word)[:6]


def terms(text: str) -> list[str]:
    return [stem(word) for word in words(text) if word not in FUNCTION_WORDS]


def coverage(text: str, by: str) -> float:
    """The share of a text's terms that another text has."""
    wanted = set(terms(text))
    return len(wanted.intersection(terms(by))) / len(wanted) if wanted else 0.0


def holds(text: str, phrase: str) -> bool:
    """Whether the phrase stands in the text as whole words, whatever the punctuation."""
    wanted = " ".join(words(phrase))
    return bool(wanted) and f" {wanted} " in f" {' '.join(words(text))} "


def plain_number(number: str) -> str:
    return re.sub(r",(?=\d{3}(?!\d))", "", number).replace(",", ".")


def numbers(text: str) -> list[str]:
    found = re.findall(rf"{NUMBER}|[a-z]+", fold(text))
    return [
        NUMBER_WORDS.get(token) or plain_number(token)
        for token in found
        if token[0].isdigit() or token in NUMBER_WORDS
    ]


def names(text: str) -> list[str]:
    """Runs of capitalised words, such as "Bank of England" or "J. R. R. Tolkien"."""
    runs: list[list[str]] = [[]]
    for token in re.findall(rf"{LETTER}\.(?= )|{LETTER}+(?:[-&’']{LETTER}{{2,}})*|\S", text):
        if token[0].isupper() or (runs[-1] and token in NAME_LINKS):
            if runs[-1] or fold(token) not in FUNCTION_WORDS:
                runs[-1].append(token)
        elif runs[-1]:
            runs.append([])
    for run in runs:
        while run and run[-1] in NAME_LINKS:
            run.pop()
    return [" ".join(run) for run in runs if run]


def proper_names(text: str, known: str = "") -> list[str]:
    """Its names and identifiers. A first word counts only if it is a name elsewhere."""
    found = names(text)
    first = found[0] if found and text.startswith(found[0]) else ""
    if first[1:].islower() and not re.search(rf"[a-z,] {re.escape(first)}\b", known):
        found = found[" " not in first :]
    return found + re.findall(r"\w+_\w+", text)


def mentions(text: str, wanted: list[str]) -> bool:
    """Whether it has all the names. One term is not enough: Alexander is not Alexandra."""
    spellings: dict[str, set[str]] = {}
    for word in set(words(text)):
        spellings.setdefault(stem(word), set()).add(word)
    return all(
        any(
            not ours.isalpha()
            or not theirs.isalpha()
            or root(ours) == root(theirs)
            or ours.startswith(theirs)
            or theirs.startswith(ours)
            for theirs in spellings.get(stem(ours), ())
        )
        for ours in set(words(" ".join(wanted))) - FUNCTION_WORDS
    )


def sentences(text: str) -> list[str]:
    """Each is a verbatim piece of the text. A line break always ends one."""
    found = []
    for line in text.splitlines():
        # The splitter crashes on some spaces beyond ASCII, and never splits after a bullet.
        # So it is given a copy of equal length.
        start, copy = 0, DOTTED.sub("_", BULLET.sub("-", re.sub(r"[^\S ]", " ", line)))
        for piece in sentencex.segment("en", copy):
            found.append(line[start : (start := start + len(piece))].strip())
    return list(filter(None, found))


def count_tokens(text: str) -> int:
    """An upper estimate. Small models spend a token on each digit, and on most non-ASCII bytes."""
    cheap = len(re.findall("[A-Za-z ]", text))
    return cheap * 2 // 7 + len(text.encode(errors="replace")) - cheap + 1
