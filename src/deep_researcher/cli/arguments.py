"""The command line's options. Imports nothing slow, so that help and typos are answered at once."""

import argparse
from typing import Any, NoReturn

from deep_researcher.choices import DEPTHS, ENGINES, FORMATS, PROVIDERS, STYLES
from deep_researcher.errors import SettingsError

OPTIONS = [  # flag, setting, value, help
    ("--model", "local_llm", "NAME", "the model's name, or provider:name"),
    ("--provider", "llm_provider", "NAME", ", ".join(PROVIDERS)),
    ("--search", "search_api", "LIST", f"any of {', '.join(ENGINES)}"),
    ("--docs", "docs_path", "PATH", "research this file or folder"),
    ("--depth", "research_depth", "NAME", f"{', '.join(DEPTHS)}: up to 1, 3 or 10 loops"),
    ("--max-loops", "max_web_research_loops", "N", "the most loops to run"),
    ("--min-confidence", "min_confidence", "N", "stop at this confidence, 0 to 10 (default 8)"),
    ("--max-seconds", "max_seconds", "N", "stop after this long, and report what was found"),
    ("--language", "research_language", "NAME", "the report's language (default: the topic's)"),
    ("--instructions", "report_instructions", "TEXT", "audience, length, an outline, a table"),
    ("--style", "citation_style", "NAME", ", ".join(STYLES)),
    ("--site", "sites", "SITE", "read only from this site; can be repeated"),
    ("--exclude-site", "exclude_sites", "SITE", "never read from this site; can be repeated"),
    ("--since", "since", "DATE", "leave out sources dated before this"),
    ("--until", "until", "DATE", "leave out sources dated after this"),
    ("--min-sources", "min_sources", "N", "go on until this many sources are cited"),
]
LISTS = ("search_api", "sites", "exclude_sites")


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str, **options: Any) -> None:
        name = f"deep-researcher {command}".strip()
        super().__init__(name, description=description, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise SettingsError(f"{message}. See `{self.prog} --help`.")


def add_settings(parser: Parser) -> None:
    for flag, setting, value, text in OPTIONS:
        action = "append" if setting in LISTS else "store"
        parser.add_argument(flag, dest=setting, metavar=value, help=text, action=action)
    parser.add_argument(
        "--fresh", action="store_true", default=None, help="use nothing that was cached"
    )


def add_output(parser: Parser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", help=f"save as {', '.join(FORMATS)}")
    parser.add_argument("--json", action="store_true", help="print the final state as JSON")
    parser.add_argument("--verbose", action="store_true", help="show every step, and tracebacks")


def settings_in(options: argparse.Namespace) -> dict[str, Any]:
    names = [*(setting for _, setting, _, _ in OPTIONS), "fresh", "review_plan"]
    given = {name: value for name in names if (value := getattr(options, name, None)) is not None}
    if given.get("docs_path") == "":  # an unset shell variable must not send the topic to the web
        raise SettingsError("--docs is empty. Give a file or a folder.")
    if "docs_path" in given and "search_api" in given:
        given["search_api"].append("docs")
    return {name: ",".join(value) if name in LISTS else value for name, value in given.items()}


def with_flag(message: str, arguments: list[str]) -> str:
    """A setting's error names its variable, but the user typed an option."""
    typed = {argument.partition("=")[0] for argument in arguments}
    for flag, setting, _, _ in OPTIONS:
        if flag in typed and message.startswith(f"{setting.upper()} must"):
            return f"{flag}: {message}"
    return message
