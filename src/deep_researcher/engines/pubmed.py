"""PubMed, with full texts from PubMed Central where it has them."""

import re
from contextlib import suppress
from typing import Any

import httpx
from lxml import etree

from deep_researcher.engines.protocol import (
    RESULTS,
    Hit,
    describe,
    first_day,
    get,
    keywords,
    last_day,
)
from deep_researcher.errors import SearchError
from deep_researcher.reading.pacing import wait_turn
from deep_researcher.settings import Settings

FULL_TEXTS = 4
RETRACTED = """.//PublicationType[. = 'Retracted Publication' or starts-with(., 'Retraction')]
    | .//CommentsCorrections[@RefType = 'RetractionIn']"""


async def call(tool: str, settings: Settings, **params: Any) -> Any:
    key = settings.secret("ncbi_api_key")
    await wait_turn("pubmed", 0.11 if key else 0.37, settings)
    response = await get(
        f"{settings.pubmed_base_url}/{tool}.fcgi",
        params | {"api_key": key, "tool": "deep-researcher", "email": settings.contact_email},
        "Check NCBI_API_KEY",
    )
    tree = etree.fromstring(response.content, etree.XMLParser(resolve_entities=False))
    if error := tree.findtext("ERROR"):
        raise SearchError(error)
    etree.strip_elements(tree, "xref", "table-wrap", "fig", with_tail=False)
    for power in tree.xpath("//sup[text()]"):
        power.text = re.sub(r"^(?=[-−+]?\d)", "^", power.text or "")
    return tree


def text(element: Any, path: str = ".") -> str:
    return " ".join(element.xpath(f"string({path})").split())


def hit_from(record: Any) -> Hit:
    authors = [
        text(author, "CollectiveName")
        or ", ".join(filter(None, [text(author, "LastName"), text(author, "ForeName")]))
        for author in record.xpath("(.//AuthorList[not(@Type = 'editors')])[1]/Author")
    ]
    work = describe(
        f"https://pubmed.ncbi.nlm.nih.gov/{text(record, './/PMID')}/",
        text(record, ".//ArticleTitle") or text(record, ".//BookTitle"),
        "paper",
        authors=authors,
        published=text(record, ".//PubDate/Year | .//PubDate/MedlineDate"),
        venue=text(record, ".//Journal/Title | .//PublisherName"),
        doi=text(record, "*/ArticleIdList/*[@IdType = 'doi'] | .//ELocationID[@EIdType = 'doi']"),
        volume=text(record, ".//JournalIssue/Volume"),
        issue=text(record, ".//JournalIssue/Issue"),
        pages=text(record, ".//MedlinePgn"),
        retracted=bool(record.xpath(RETRACTED)),
    )
    abstract = "\n\n".join(map(text, record.xpath(".//Abstract/AbstractText")))
    return Hit(work=work, snippet=abstract, fetch="")


async def add_full_texts(hits: dict[str, Hit], settings: Settings) -> None:
    """Only open articles come with a body."""
    articles = await call("efetch", settings, db="pmc", id=",".join(hits))
    for article in articles.xpath("article[body]"):
        number = text(article, ".//article-id[starts-with(@pub-id-type, 'pmc')]").removeprefix(
            "PMC"
        )
        if hit := hits.get(number):
            parts = article.xpath("body//title | body//p[not(ancestor::p)]")
            body = (f"## {text(part)}" if part.tag == "title" else text(part) for part in parts)
            hit["text"] = "\n\n".join([hit["snippet"], *body])


async def search(query: str, settings: Settings) -> list[Hit]:
    options = {"db": "pubmed", "retmax": RESULTS, "sort": "relevance"}
    if settings.since or settings.until:
        first, last = (
            day.replace("-", "/") for day in (first_day(settings.since), last_day(settings.until))
        )
        options |= {"datetype": "pdat", "mindate": first, "maxdate": last}
    for joint in (" AND ", " OR "):
        found = await call("esearch", settings, term=joint.join(keywords(query)), **options)
        if ids := found.xpath("IdList/Id/text()"):
            break
    else:
        return []
    fetched = await call("efetch", settings, db="pubmed", retmode="xml", id=",".join(ids))
    records = fetched.xpath("PubmedArticle | PubmedBookArticle")
    hits = list(map(hit_from, records))
    numbers = [text(r, "*/ArticleIdList/*[@IdType = 'pmc']").removeprefix("PMC") for r in records]
    if open_hits := [(number, hit) for number, hit in zip(numbers, hits, strict=True) if number]:
        with suppress(SearchError, httpx.HTTPError, etree.XMLSyntaxError):  # marked "abstract only"
            await add_full_texts(dict(open_hits[:FULL_TEXTS]), settings)
    return hits
