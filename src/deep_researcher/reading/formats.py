"""Bytes to a document, whatever their format."""

from pathlib import PurePath

from w3lib.encoding import html_to_unicode

from deep_researcher.errors import UnreadableError
from deep_researcher.evidence.passages import Document
from deep_researcher.reading.html import read_html
from deep_researcher.reading.office import read_csv, read_word
from deep_researcher.reading.pdf import read_pdf
from deep_researcher.reading.text import read_markdown, read_text

WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
TYPES = {
    ".csv": "text/csv",
    ".docx": WORD,
    ".htm": "text/html",
    ".html": "text/html",
    ".markdown": "text/markdown",
    ".md": "text/markdown",
    ".pdf": "application/pdf",
    ".rst": "text/plain",
    ".txt": "text/plain",
}


def decode(data: bytes, content_type: str) -> str:
    return html_to_unicode(content_type, data)[1]


def read(data: bytes, content_type: str, url: str) -> Document:
    """Whatever one file does to a parser, the run goes on without it."""
    try:
        return parsed(data, content_type, url)
    except UnreadableError:
        raise
    except Exception as error:
        raise UnreadableError(f"it is damaged or encrypted ({type(error).__name__})") from error


def parsed(data: bytes, content_type: str, url: str) -> Document:
    kind, name = content_type.partition(";")[0].strip().lower(), PurePath(url).name or url
    if kind == "application/pdf" or data.lstrip()[:5] == b"%PDF-":
        document = read_pdf(data, url)
    elif kind == WORD:
        document = read_word(data, url, name)
    elif kind == "text/csv":
        document = read_csv(decode(data, content_type), url, name)
    elif kind == "text/markdown":
        document = read_markdown(decode(data, content_type), url, name)
    elif kind in ("text/html", "application/xhtml+xml", ""):
        document = read_html(decode(data, content_type), url)
    elif kind.startswith("text/") or kind.endswith(("json", "xml")):
        document = read_text(decode(data, content_type), url, name)
    else:
        raise UnreadableError(f"{kind} is not a format that can be read")
    if not document.blocks:
        raise UnreadableError("it has no text")
    start = "".join(block.text for block in document.blocks[:20])
    if start.count("\ufffd") > len(start) / 5:
        raise UnreadableError("it is not text, or not UTF-8. Save it as UTF-8")
    return document
