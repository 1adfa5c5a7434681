"""Research over the user's own files."""

import docx
import pytest
from samples import FACT, QUESTION, cited_urls, pdf, texts, warned

from deep_researcher import ResearchError, research
from deep_researcher.engines import docs
from deep_researcher.reading import index


@pytest.fixture
def folder(model, tmp_path, monkeypatch):
    (path := tmp_path / "Mes dossiers é").mkdir()
    monkeypatch.setenv("DOCS_PATH", str(path))
    return path


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("Notes d'été.TXT", f"Notes.\r\n\r\n{FACT}\r\n".encode("utf-8-sig")),
        ("wide.txt", FACT.encode("utf-16")),
        ("notes.md", f"# Notes\n\n{FACT.replace('47', '**47**')}".encode()),
        ("page.HTML", f"<p>{FACT}</p>".encode()),
        ("survey.pdf", pdf(FACT)),
    ],
)
def test_files_as_people_save_them(folder, name, content):
    (folder / name).write_bytes(content)
    report = research(QUESTION)
    assert (texts(report)[0], cited_urls(report, FACT)) == (FACT, {str(folder / name)})


def test_word_paragraphs_and_tables(folder):
    file = docx.Document()
    file.add_paragraph(FACT)
    rows = file.add_table(2, 2).rows
    for row, cells in zip(rows, [("Light", "Keeper"), ("Korrin", "Odile Brandt")], strict=True):
        row.cells[0].text, row.cells[1].text = cells
    file.save(folder / "survey.docx")
    assert FACT in research(QUESTION).answer
    assert "Korrin | Odile Brandt" in research("Who is the keeper of Korrin?").running_summary


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_csv_row_keeps_its_columns_names(folder, delimiter):
    table = 'Light,Keeper\r\nVelmar,Ilse Varnek\r\nKorrin,"Odile Brandt"\r\n'
    (folder / "keepers.csv").write_bytes(table.replace(",", delimiter).encode("utf-8-sig"))
    assert "Light: Korrin | Keeper: Odile Brandt" in research("Who is the keeper of Korrin?").answer


def test_a_pdf_is_cited_by_page(folder):
    (folder / "survey.pdf").write_bytes(pdf("Survey of the coast.", FACT))
    assert "*(p. 2)* [1]" in research(QUESTION).running_summary


def test_bad_files_are_named_and_the_rest_is_read(folder):
    bad = {"cut.pdf": b"%PDF-1.4 x", "scan.pdf": pdf(""), "locked.docx": b"\xd0\xcf\x11\xe0"}
    for name, content in {**bad, "good.txt": FACT.encode()}.items():
        (folder / name).write_bytes(content)
    report = research(QUESTION)
    assert report.answer == FACT
    assert all(warned(report, name) for name in bad)


def test_hidden_files_and_links_that_lead_out_are_left_alone(folder, tmp_path):
    (folder / ".git").mkdir()
    for path in (folder / ".hidden.txt", folder / ".git/note.txt", tmp_path / "outside.txt"):
        path.write_text(FACT)
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    (folder / "up").symlink_to(tmp_path)
    with pytest.raises(ResearchError, match="no readable file"):
        research(QUESTION)


def test_only_changed_files_are_read_again(folder, monkeypatch):
    for name, text in {
        "a.txt": FACT,
        "b.txt": "Porridge.",
        "c.txt": FACT.replace("47", "9"),
    }.items():
        (folder / name).write_text(text)
    research(QUESTION)
    seen, read = [], index.read
    monkeypatch.setattr(index, "read", lambda path: seen.append(path.name) or read(path))
    (folder / "a.txt").write_text(FACT.replace("47", "52"))
    (folder / "c.txt").unlink()
    report = research(QUESTION)
    assert (seen, len(report.sources_gathered), "52" in report.answer) == (["a.txt"], 1, True)


def test_two_contracts_from_one_template_are_no_dispute(folder):
    clauses = " ".join(f"Clause {word} binds both parties." for word in "abcdefghijklmnopqrstuvwx")
    for name, days in (("alder", 30), ("birch", 90)):
        (folder / f"{name}.txt").write_text(f"{clauses}\n\nThe notice period is {days} days.")
    report = research("What is the notice period?")
    assert cited_urls(report, "30 days") == {str(folder / "alder.txt")}
    assert cited_urls(report, "90 days") == {str(folder / "birch.txt")}
    assert all(claim["status"] != "disputed" for claim in report.claims)


def test_only_the_model_is_contacted(folder, model, web, connections):
    (folder / "notes.txt").write_text(FACT)
    report = research(QUESTION)
    assert set(connections) == {model.host}
    assert warned(report, "one of files never does")


def test_another_file_keeps_its_own_answer_and_other_formats_are_named(folder):
    (folder / "lease.txt").write_text("The notice period is six months.")
    (folder / "acme.txt").write_text("Either party may end it after a period of 90 days' notice.")
    for name in ("prices.xlsx", "photo.png"):
        (folder / name).write_text("x")
    report = research("What is the notice period?", docs_path=folder / ".." / folder.name)
    assert cited_urls(report, "90 days") == {str(folder / "acme.txt")}
    assert (warned(report, "prices.xlsx"), warned(report, "photo.png")) == (True, False)


def test_copies_of_a_file_crowd_out_no_other(folder):
    for n in range(docs.PASSAGES):
        (folder / f"copy {n}.txt").write_text("The Velmar Lighthouse is tall.")
    (folder / "survey.txt").write_text(f"{FACT} It was measured from the rock, at low tide.")
    assert cited_urls(research(QUESTION), FACT) == {str(folder / "survey.txt")}


def test_in_a_large_folder_the_rarest_term_is_still_found(folder, monkeypatch):
    monkeypatch.setattr(docs, "SCORED", 0)
    for name, text in {
        "a": FACT,
        "b": "Any lighthouse is tall.",
        "c": "A tall lighthouse.",
    }.items():
        (folder / f"{name}.txt").write_text(text)
    assert [source["title"] for source in research(QUESTION).sources_gathered] == ["a.txt"]


def test_a_summary_covers_every_file_and_says_nothing_of_all_from_one(folder, model):
    subjects = {"lens": 12, "crane": 12, "ferry": 1}
    for name, count in subjects.items():
        lines = [f"The {name} was mended in {1900 + n} by its keeper." for n in range(count)]
        (folder / f"{name}.md").write_text("".join(f"# Summary {s[-19:-15]}\n{s}\n" for s in lines))
    model.script = "These papers say that the lens was mended in 1900 by its keeper."
    report = research("Summarise these papers")
    assert [source["cited"] for source in report.sources_gathered] == [True] * 3
    assert not any("papers" in text for text in texts(report))


def test_a_summary_takes_the_first_readable_files_and_says_so(folder):
    for n in range(docs.SUMMARISED + 1):
        (folder / f"a{n}.xlsx").write_text("x")
        (folder / f"b{n}.txt").write_text(f"The keeper mended the lens {n} times.")
    report = research("Summarise these files")
    assert (len(report.sources_gathered), warned(report, "at most 10 files")) == (10, True)
