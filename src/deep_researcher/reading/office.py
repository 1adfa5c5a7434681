"""Word documents and CSV tables to blocks."""

import csv
import io
import zipfile
from typing import Any

from deep_researcher.errors import UnreadableError
from deep_researcher.evidence.ledger import Work
from deep_researcher.evidence.passages import Block, Document

MAX_UNPACKED = 200_000_000
# Unlike a paragraph's `text`, this has tracked insertions and content controls, and no struck text.
RUNS = ".//w:r[not(w:rPr/w:strike or w:rPr/w:vanish or ancestor::w:del or ancestor::w:moveFrom)]"


def text_of(paragraph: Any) -> str:
    raised = "w:rPr/w:vertAlign[@w:val = 'superscript']"
    runs = (
        f"^{run.text}" if run.text[:1].isdigit() and run.xpath(raised) else run.text
        for run in paragraph.xpath(RUNS)
    )
    return " ".join("".join(runs).split())


def read_word(data: bytes, url: str, name: str) -> Document:
    import docx

    entries = zipfile.ZipFile(io.BytesIO(data)).infolist()
    if sum(entry.file_size for entry in entries) > MAX_UNPACKED:
        raise UnreadableError(f"it unpacks to more than {MAX_UNPACKED // 10**6} MB")
    file = docx.Document(io.BytesIO(data))
    headings = {
        style.style_id
        for style in file.styles
        if str(style.name).lower().startswith(("heading", "title"))
    }
    blocks, section, header = [], "", ""
    for element in file.element.body.xpath(".//*[self::w:p or self::w:tr][not(ancestor::w:tr)]"):
        if element.tag.endswith("}p"):
            text, header = text_of(element), ""
            section = text if element.style in headings else section
            blocks.append(Block(text, section))
        else:
            text = " | ".join(
                " ".join(map(text_of, cell.xpath(".//w:p"))) for cell in element.tc_lst
            )
            blocks.append(Block(text, " - ".join(filter(None, [section, header]))))
            header = header or text
    return Document(
        Work(url=url, title=name, kind="web"), [block for block in blocks if block.text]
    )


def read_csv(text: str, url: str, name: str) -> Document:
    """Each row is one statement, with its columns' names."""
    lines = text.splitlines()[:50]
    delimiter = max(
        ",;\t|",
        key=lambda mark: (
            sum(len(row) > 1 for row in csv.reader(lines, delimiter=mark)) * 1000
            + "".join(lines[:1]).count(mark)
        ),
    )
    try:
        rows = [
            [" ".join(cell.split()) for cell in row]
            for row in csv.reader(io.StringIO(text, ""), delimiter=delimiter)
        ]
    except csv.Error as error:
        raise UnreadableError(f"the table is damaged: {error}") from error
    rows = [row for row in rows if any(row) and not row[0].lower().startswith("sep=")]
    start = next((n for n, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    blocks = [Block(" ".join(filter(None, row))) for row in rows[:start]]  # a title above the table
    for row in rows[start + 1 :]:
        cells = zip([*rows[start], *[""] * len(row)], row, strict=False)
        blocks.append(
            Block(
                " | ".join(f"{column}: {cell}".removeprefix(": ") for column, cell in cells if cell)
            )
        )
    return Document(Work(url=url, title=name, kind="web"), blocks)
