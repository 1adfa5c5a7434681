"""The cited sources as BibTeX and RIS. A field that is not known is left out."""

import re
from pathlib import PurePath
from typing import Any

from deep_researcher.evidence.words import NAME_LINKS, fold
from deep_researcher.report.text import link, one_line
from deep_researcher.state import GatheredSource, Output

ORGANISATION = re.compile(
    r"(?i)\b(group|consortium|team|collaborat\w+|committee|organi[sz]ation|institute|university"
    r"|society|association|foundation|network|investigators|staff|inc|ltd|and)\b"
)
TEX = {character: f"\\{character}" for character in "&%$#_"} | {
    "\\": r"\textbackslash{}",
    "{": r"\textbraceleft{}",  # BibTeX counts even an escaped brace
    "}": r"\textbraceright{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}


def name_parts(name: str) -> tuple[str, str]:
    """The family and given names. An organisation has only the first."""
    pieces = (name := one_line(name)).split()
    if ORGANISATION.search(name) or len(pieces) < 2:
        return name, ""
    if "," in name:
        family, _, given = name.partition(",")
        return family.strip(), given.strip()
    start = next((n for n, piece in enumerate(pieces) if n and piece in NAME_LINKS), -1)
    return " ".join(pieces[start:]), " ".join(pieces[:start])


def authors(source: GatheredSource) -> list[tuple[str, str]]:
    return [name_parts(name) for name in source.get("authors", []) if name.strip()]


def is_article(source: GatheredSource) -> bool:
    return source["kind"] == "paper" and source.get("venue", "arXiv") != "arXiv"


def address(source: GatheredSource) -> str:
    path = PurePath(source["url"])
    return path.as_uri() if source["kind"] == "file" and path.is_absolute() else link(source["url"])


def cited(state: Output) -> list[Any]:
    return [source for source in state["sources_gathered"] if source["cited"]]


def tex(text: object) -> str:
    return one_line(str(text or "")).translate(str.maketrans(TEX))


def bibtex_entry(source: GatheredSource) -> str:
    names, year = authors(source), source.get("published", "")[:4]
    word = re.search("[a-z]+", fold(names[0][0] if names else source["title"]))
    fields = {
        "author": " and ".join(
            f"{tex(family)}, {tex(given)}" if given else f"{{{tex(family)}}}"
            for family, given in names
        ),
        "title": f"{{{tex(source['title'])}}}",
        "journal" if is_article(source) else "howpublished": tex(source.get("venue")),
        "year": year,
        "volume": tex(source.get("volume")),
        "number": tex(source.get("issue")),
        "pages": re.sub("[-–]+", "--", tex(source.get("pages"))),
        "doi": re.sub(r"[{}\\\s]", "", source.get("doi", "")),
        "url": address(source),
        "urldate": source.get("accessed"),
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    key = f"{word[0] if word else 'source'}{year}-{source['id']}"
    return f"@{'article' if is_article(source) else 'misc'}{{{key},\n{lines}}}\n"


def ris_entry(source: GatheredSource) -> str:
    first_page, _, last_page = source.get("pages", "").replace("–", "-").partition("-")
    fields = [
        ("TY", "JOUR" if is_article(source) else "ELEC" if source["kind"] == "web" else "GEN"),
        *(("AU", ", ".join(filter(None, name))) for name in authors(source)),
        ("TI", source["title"]),
        ("T2", source.get("venue")),
        ("PY", source.get("published", "")[:4]),
        ("VL", source.get("volume")),
        ("IS", source.get("issue")),
        ("SP", first_page),
        ("EP", last_page),
        ("DO", source.get("doi")),
        ("UR", address(source)),
        ("Y2", source.get("accessed", "").replace("-", "/")),
    ]
    return (
        "".join(f"{tag}  - {one_line(str(value))}\r\n" for tag, value in fields if value)
        + "ER  - \r\n"
    )


def bibtex(state: Output) -> str:
    return "\n".join(map(bibtex_entry, cited(state)))


def ris(state: Output) -> str:
    return "\r\n".join(map(ris_entry, cited(state)))
