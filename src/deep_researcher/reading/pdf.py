"""PDF to blocks, each with its page."""

import re
import threading
from contextlib import closing
from itertools import groupby
from operator import itemgetter

import pypdfium2

from deep_researcher.errors import UnreadableError
from deep_researcher.evidence.ledger import Work
from deep_researcher.evidence.passages import Block, Document

MAX_PAGES = 500
SECTION = re.compile(
    r"(\d{1,2}(\.\d{1,2})*\.? +[A-Z][^.,=\d]{2,60}|Abstract|References|Bibliography)"
)
NO_TITLE = re.compile(r"(?i)\.(docx?|dvi|pdf|tex|ps)$|^(untitled)?\s*$|^proceedings of")
PDFIUM = threading.Lock()  # it is not thread-safe


def page_texts(data: bytes) -> tuple[str, list[str | None]]:
    with PDFIUM:
        try:
            pdf = pypdfium2.PdfDocument(data)
        except pypdfium2.PdfiumError as error:
            cause = "encrypted" if "password" in str(error).lower() else "damaged"
            raise UnreadableError(f"the PDF is {cause}") from error
        try:
            if len(pdf) > MAX_PAGES:
                raise UnreadableError(f"the PDF has {len(pdf)} pages; the limit is {MAX_PAGES}")
            pages = [page_text(pdf, n) for n in range(len(pdf))]
            title = pdf.get_metadata_dict().get("Title", "")
            return largest_text(pdf) if NO_TITLE.search(title) and any(pages[:1]) else title, pages
        finally:
            pdf.close()


def largest_text(pdf: pypdfium2.PdfDocument) -> str:
    """The first lines in the first page's largest type. Above them may stand a journal's name."""
    with closing(pdf[0]) as page:
        text, lines = page.get_textpage(), []
        for line in re.finditer(r"[^\W\d][^\r\n]{7,}", text.get_text_range()[:1500]):
            _, bottom, _, top = text.get_charbox(min(line.start(), text.count_chars() - 1), True)
            lines.append((round(top - bottom), line[0]))
    _, run = max(
        ((size, [*run]) for size, run in groupby(lines, itemgetter(0))),
        key=itemgetter(0),
        default=(0, []),
    )
    return " ".join(line for _, line in run[: 1 if run[3:] else 3])


def page_text(pdf: pypdfium2.PdfDocument, index: int) -> str | None:
    try:
        page = pdf[index]
    except pypdfium2.PdfiumError:
        return None
    try:
        return str(page.get_textpage().get_text_range())
    finally:
        page.close()  # here, not in the garbage collector, which runs outside the lock


def read_pdf(data: bytes, url: str) -> Document:
    title, pages = page_texts(data)
    blocks: list[Block] = []
    heading = ""
    for number, text in enumerate(pages, 1):
        blocks.append(Block("", heading, page=number))
        # PDFium marks a word that was hyphenated at the end of a line.
        for line in re.sub("[\ufffe\x02]", "", text or "").splitlines():
            if SECTION.fullmatch(line := " ".join(line.split())):
                heading = line
                blocks.append(Block("", heading, page=number))
            else:
                blocks[-1].text = f"{blocks[-1].text} {line}".strip()
    blocks = [b for b in blocks if b.text and b.heading not in ("References", "Bibliography")]
    if not blocks:
        raise UnreadableError("the PDF has no text; if it is a scan, run it through OCR")
    first_line = next(text for text in pages if text and text.strip()).strip().splitlines()[0]
    work = Work(url=url, title=(title or first_line).strip()[:200], kind="web")
    lost = [str(number) for number, text in enumerate(pages, 1) if not (text or "").strip()]
    return Document(work, blocks, [f"no text on page {', '.join(lost)}"] if lost else [])
