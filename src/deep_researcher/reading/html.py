"""HTML to blocks. Trafilatura tells content from boilerplate, but flattens what we need kept."""

import re
from collections.abc import Iterator
from typing import Any

import lxml.html
import trafilatura

from deep_researcher.errors import UnreadableError
from deep_researcher.evidence.ledger import Work
from deep_researcher.evidence.passages import Block, Document

# A short <noscript> is a notice. A long one is the page, as a reader without JavaScript gets it.
# A paragraph that is little but a link points at another page.
NOT_CONTENT = """//footer | //script | //style | //template | //svg | //nav | //button | //select
    | //div[starts-with(@class, 'nav') and string-length(normalize-space()) < 500]
    | //noscript[string-length(normalize-space()) < 500]
    | //del | //s | //strike | //*[@hidden or @role='navigation'] | //a[@class='headerlink']
    | //sup[a or contains(@class, 'ref') or contains(@class, 'note')] | //a[sup and not(text())]
    | //*[contains(translate(@style, ' ', ''), 'display:none')]
    | //*[contains(@style, 'line-through')] | //ol[@class='references']
    | //p[not(ancestor::li or ancestor::table or ancestor::dl)]
        [string-length(normalize-space(.//a[@href])) > 0.75 * string-length(normalize-space())]"""
HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
BLOCKS = HEADINGS | set(
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption "  # noqa: SIM905
    "figure footer form header hr li main ol p pre section summary table tbody td tfoot th thead "
    "tr ul".split()
)
WALL = re.compile(
    r"verif\w+ (that )?you are (a )?human|checking your browser|just a moment|are you a robot"
    r"|enable (javascript|cookies)|captcha|access denied|unusual traffic|attention required"
    r"|(we|site) uses? cookies|accept (all )?cookies|before you continue|value your privacy",
    re.IGNORECASE,
)
CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # lxml reads, but won't write them
ASIDE = re.compile("(?i)note|tip|warning|caution|important")
LONG_PAGE = 30_000  # characters; beyond this, boilerplate is too small a share to pay for finding


def flat(element: Any) -> str:
    for inner in element.iterdescendants(*BLOCKS):
        inner.text, inner.tail = f" {inner.text or ''}", f" {inner.tail or ''}"
    return " ".join("".join(element.itertext()).split())


class Walker:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.structured: set[int] = set()  # positions of rows, terms and code
        self.section = ""
        self.line: list[str] = []

    def heading(self, term: str) -> str:
        return " - ".join(filter(None, [self.section, term]))

    def add(self, text: str, term: str, structured: bool = False, code: bool = False) -> None:
        if text:
            if structured or term:
                self.structured.add(len(self.blocks))
            self.blocks.append(Block(text, self.heading(term), code))

    def end_line(self, term: str) -> None:
        self.add(" ".join("".join(self.line).split()), term)
        self.line = []

    def table(self, rows: list[Any], term: str) -> None:
        for row in rows:
            cells = row.xpath("td | th")
            text = " | ".join(map(flat, cells))
            if row is rows[0] and rows[1:] and all(cell.tag == "th" for cell in cells):
                term = text
            self.add(text.strip(" |"), term, structured=True)

    def walk(self, element: Any, term: str = "") -> None:
        """`term` is what the enclosing definition list is defining."""
        if element.tag in BLOCKS:
            self.end_line(term)
        if element.tag in HEADINGS and ASIDE.fullmatch(flat(element)):
            return  # the section goes on after such a box
        if element.tag in HEADINGS:
            self.section = flat(element)
            self.add(self.section, "")
        elif element.tag == "pre":
            self.add("".join(element.itertext()).strip("\n").rstrip(), term, True, code=True)
        elif element.tag == "table" and (rows := data_rows(element)):
            self.table(rows, term)
        else:
            self.line.append(element.text or "")
            inner = term
            for child in element:
                if child.tag == "dt":
                    self.end_line(inner)
                    inner = flat(child)[:120]
                if isinstance(child.tag, str):
                    self.walk(child, inner)
                self.line.append(child.tail or "")
            if element.tag in BLOCKS:
                self.end_line(inner)


def data_rows(table: Any) -> list[Any]:
    """None for a table that only lays out the page."""
    if table.xpath(".//table | .//h1 | .//h2 | .//h3 | .//td[string-length() > 2000]"):
        return []
    return list(table.iter("tr"))


def squash(text: str) -> str:
    return re.sub(r"[\W\d_]+", "", text)


def content(walker: Walker, main_text: str) -> Iterator[Block]:
    main = squash(main_text)
    texts = [squash(block.text) for block in walker.blocks]
    kept = {n for n, text in enumerate(texts) if text and (text[:50] in main or text[-50:] in main)}
    sections = {walker.blocks[n].heading.partition(" - ")[0] for n in kept}
    for n, block in enumerate(walker.blocks):
        beside_content = block.heading.partition(" - ")[0] in sections
        if n in kept or not kept or (beside_content and (n in walker.structured or not texts[n])):
            yield block


def describe(tree: Any, url: str) -> Work:
    def meta(*names: str) -> list[str]:
        path = "//meta[@name=$name or @property=$name or @itemprop=$name]/@content"
        found = (tree.xpath(path, name=name) for name in names)
        return [" ".join(value.split()) for value in next(filter(None, found), [])]

    titles = [*meta("citation_title"), *map(flat, tree.xpath("//title | //h1")[:2]), url]
    work = Work(url=url, title=next(filter(None, titles))[:200], kind="web")
    dates = meta("citation_publication_date", "citation_date", "article:published_time")
    dates += meta("datePublished", "date") + tree.xpath("//time/@datetime")
    if dates and (day := re.match(r"\d{4}([-/]\d\d){0,2}", dates[0])):
        work["published"] = day[0].replace("/", "-")
    if authors := list(filter(None, meta("citation_author", "author"))):
        work["authors"] = authors[:50]
    return work


def parse(page: str) -> Any:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    try:
        tree = lxml.html.document_fromstring(page.encode(errors="replace"), parser)
    except lxml.etree.ParserError as error:
        raise UnreadableError("it has no text") from error
    for element in tree.iter() if CONTROL.search(tree.text_content()) else ():
        element.text, element.tail = (
            CONTROL.sub(" ", t or "") for t in (element.text, element.tail)
        )
    return tree


def walk(tree: Any) -> Walker:
    for element in tree.xpath(NOT_CONTENT):
        if element.getparent() is not None:
            element.drop_tree()
    for element in tree.iter("sup", "br"):
        if element.tag == "br":
            element.tail = f"\n{element.tail or ''}"
        elif re.match(r"[-−+]?\d", element.text or ""):
            element.text = f"^{element.text}"
    walker = Walker()
    walker.walk(next(tree.iter("body"), tree))
    walker.end_line("")
    return walker


def read_html(page: str, url: str) -> Document:
    tree = parse(page)
    work, walker = describe(tree, url), walk(tree)
    blocks = walker.blocks
    if sum(len(block.text) for block in blocks) < LONG_PAGE:
        main_text = trafilatura.extract(tree, fast=True, include_comments=False)
        blocks = list(content(walker, main_text or ""))
    while blocks[1:] and blocks[-1].text == blocks[-1].heading:  # it headed boilerplate
        blocks.pop()
    length = sum(len(block.text) for block in blocks)
    notices = sum(len(block.text) for block in blocks if WALL.search(block.text))
    if length < 700 and (notices > length * 0.4 or WALL.search(work["title"])):
        raise UnreadableError("it shows a bot check or a cookie wall")
    return Document(work, blocks)
