"""The report as a Word document, in Word's own styles so that a template can restyle it."""

import io
from datetime import UTC, datetime
from typing import Any

import docx
from docx.shared import Pt
from markdown_it.tree import SyntaxTreeNode

from deep_researcher.report import tokens
from deep_researcher.report.text import one_line
from deep_researcher.state import Output

HEADINGS = {"h1": "Title", "h2": "Heading 1", "h3": "Heading 2"}


def fill(paragraph: Any, node: SyntaxTreeNode, italic: bool = False) -> None:
    for child in node.children:
        if child.children:
            fill(paragraph, child, italic or child.type == "em")
            continue
        run = paragraph.add_run(f"[{child.content}]" if child.type == "citation" else child.content)
        run.italic, run.bold = italic or None, (node.parent and node.parent.type == "th") or None
        if child.type == "code_inline":
            run.font.name = "Consolas"


def document(state: Output) -> bytes:
    file = docx.Document()
    about = file.core_properties
    about.title, about.author, about.comments = one_line(state["research_topic"])[:250], "", ""
    about.created = about.modified = datetime.now(UTC)
    for block in SyntaxTreeNode(tokens.parse(state)).children:
        if block.type == "table":
            rows = [node.children for node in block.walk() if node.type == "tr"]
            table = file.add_table(len(rows), len(rows[0]), "Table Grid")
            table.style.font.size = Pt(9)
            for row, cells in zip(table.rows, rows, strict=True):
                for cell, node in zip(row.cells, cells, strict=True):
                    fill(cell.paragraphs[0], node)
        elif block.type == "fence":
            file.add_paragraph().add_run(block.content.rstrip()).font.name = "Consolas"
        elif block.type == "bullet_list":
            for item in block.children:
                first = next((node for node in item.walk() if not node.children), item)
                fill(
                    file.add_paragraph(style=None if first.type == "citation" else "List Bullet"),
                    item,
                )
        else:
            fill(file.add_paragraph(style=HEADINGS.get(block.tag)), block)
    saved = io.BytesIO()
    file.save(saved)
    return saved.getvalue()
