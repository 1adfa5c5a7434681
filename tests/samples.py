"""Invented facts and files, so that no test leans on what a model remembers."""

import io
from pathlib import Path

import docx
from PIL import Image

from deep_researcher.evidence.ledger import Passage

CHECKOUT = Path(__file__).parent.parent
QUESTION = "How tall is the Velmar Lighthouse?"
FACT = "The Velmar Lighthouse is 47 metres tall."
TOPIC = "How does the Velmar Lighthouse work?"
WORKINGS = [
    "The Velmar Lighthouse works with a rotating lens that floats on mercury.",
    "A clockwork motor makes the lamp of the Velmar Lighthouse work all night.",
]


def passage(text, title="Page", url="https://example.org/page"):
    return Passage(url=url, title=title, heading="", text=text)


def pdf(*pages):
    """A page that is None is broken, and a line after # is large."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for n, text in enumerate(pages):
        lines = " ".join(
            f"/F {18 if line[:1] == '#' else 9} Tf ({line.lstrip('#')}) Tj 0 -20 Td"
            for line in (text or "").splitlines()
        )
        stream = f"BT /F 9 Tf 40 700 Td {lines} ET"
        page = f"/MediaBox [0 0 612 792] /Contents {5 + 2 * n} 0 R"
        page = f"<< /Type /Page /Parent 2 0 R {page} /Resources << /Font << /F 3 0 R >> >> >>"
        objects += ["null" if text is None else page]
        objects += [f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream"]
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF\n".encode()


def word_file(text):
    (document := docx.Document()).add_paragraph(text)
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def picture(kind):
    Image.new("RGB", (8, 8), "red").save(saved := io.BytesIO(), kind)
    return saved.getvalue()


def texts(report):
    return [claim["text"] for claim in report.claims]


def cited_urls(report, words):
    urls = {source["id"]: source["url"] for source in report.sources_gathered}
    claims = [claim for claim in report.claims if words in claim["text"]]
    return {urls[citation["source_id"]] for claim in claims for citation in claim["citations"]}


def warned(report, words):
    return any(words in warning for warning in report.warnings)
