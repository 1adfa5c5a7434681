"""Keep text from users, pages and models from becoming markup or terminal commands."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

CONTROLS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
MARKUP = re.compile(r"[\\`*\[\]<~]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
LEADS = {"search": "Searching: ", "read": "Read: ", "write": "Weighing: ", "warning": "Warning: "}


def printable(text: str) -> str:
    return CONTROLS.sub("", text)


def one_line(text: str) -> str:
    return " ".join(filter(None, map(printable, text.split())))


def progress_line(event: Mapping[str, Any]) -> str:
    return one_line(LEADS.get(event["step"], "") + event["text"])


def escaped(text: str) -> str:
    """For markdown. Plain inline code stays code, which is inert."""
    pieces = re.split(r"((?<!`)`[^`<\[]+`(?!`))", one_line(text))
    safe = "".join(
        piece if n % 2 else MARKUP.sub(r"\\\g<0>", piece) for n, piece in enumerate(pieces)
    )
    return re.sub(r"^(\d+(?=[.)]( |$))|(?=[#>+=-]))", r"\1\\", safe)


def link(url: str) -> str:
    """A web address that can stand in any format. Other addresses are no links."""
    is_web = url.lower().startswith(("http://", "https://"))
    return quote(printable(url), safe="%/:?#@!$&'()*+,;=") if is_web else ""
