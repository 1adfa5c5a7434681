"""What the benchmarks share: reading their data, and telling a right answer."""

import html
import json
import os
import re
import unicodedata
from pathlib import Path
from urllib.parse import quote, unquote

from langchain_core.language_models.fake_chat_models import FakeListChatModel

LABELLED = Path(__file__).parent / "labelled"
WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")  # each CJK character stands alone
SILENT = FakeListChatModel(responses=[" "])  # for what can be measured without a chat model


def load(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def plain(text):
    text = unicodedata.normalize("NFKD", re.sub(r"\[\d+\]", " ", text).casefold())
    text = "".join(c for c in text if not unicodedata.combining(c))
    return " " + " ".join(WORD.findall(text)) + " "


def contains(text, answers):
    patterns = (re.escape(plain(answer).rstrip()) + "s? " for answer in answers)
    return any(re.search(pattern, plain(text)) for pattern in patterns)


def is_right(row, state):
    return contains(" ".join(state["answer"].split()[:40]), row["answers"])


def found_gold(row, state):
    urls = [unquote(source["url"]) for source in state["sources_gathered"]]
    paths = [f"/manuals/{page}" for page in row.get("gold_pages", [])]
    paths += [f"/wiki/{html.unescape(t).replace(' ', '_')}" for t in row.get("gold_titles", [])]
    return all(any(re.search(re.escape(p) + r"(_\d)?$", url) for url in urls) for p in paths)


def web_without_gold(row):
    titles = "|".join(map(html.unescape, row["gold_titles"]))
    return f"{os.environ['SEARXNG_URL']}/without/{quote(titles, safe='')}"


def body(state):
    return state["running_summary"].rpartition("\n## ")[0]


def share(results):
    results = list(results)
    return f"{sum(results)}/{len(results)} ({sum(results) / max(len(results), 1):.0%})"
