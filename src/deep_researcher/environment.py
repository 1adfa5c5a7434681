"""Gather settings: arguments, then the environment or `.env`, then `configuration.py`."""

import ast
import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from w3lib.encoding import html_to_unicode

from deep_researcher.choices import PROVIDERS
from deep_researcher.errors import SettingsError
from deep_researcher.settings import RunSettings, Settings, tidy

LOOPS = {"quick": 1, "standard": 3, "deep": 10}


def text_of(path: Path) -> str:
    try:
        return html_to_unicode(None, path.read_bytes())[1] if path.is_file() else ""
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from error


def variables(checkout: Path) -> dict[str, str]:
    files = [io.StringIO(text_of(folder / ".env"), None) for folder in (checkout, Path())]
    levels = [*(dotenv_values(stream=file).items() for file in files), os.environ.items()]
    return {name: value for level in levels for name, value in level if value and tidy(value)}


def assignments(checkout: Path) -> dict[str, Any]:
    """`configuration.py` as data: it may be a stranger's, so it is never run."""
    path, found = checkout / "configuration.py", {}
    source, wanted = text_of(path), {*RunSettings.model_fields, "example_topic"}
    line = 0
    try:
        for node in ast.parse(source if any(name in source for name in wanted) else "").body:
            match node:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                    if name in wanted and value:
                        line = node.lineno
                        found[name] = ast.literal_eval(value)
    except (SyntaxError, ValueError) as error:
        raise SettingsError(
            f"{path}, line {getattr(error, 'lineno', line)}: give each setting a plain value, "
            'such as local_llm = "deepseek-r1:1.5b".'
        ) from error
    return found


def stacked(*levels: Mapping[str, Any]) -> Settings:
    """Later levels win."""
    merged: dict[str, Any] = {}
    for level in levels:
        given = {name: value for name, value in level.items() if tidy(value) not in (None, "", [])}
        if "research_depth" in given:
            merged.pop("max_web_research_loops", None)
        provider, _, name = str(tidy(given.get("local_llm"))).partition(":")
        if name and provider.lower() in PROVIDERS:
            given |= {"llm_provider": provider, "local_llm": name}
        before, after = (str(tidy(at.get("llm_provider", ""))).lower() for at in (merged, given))
        if before and after and before != after:
            merged.pop("local_llm", None)  # it was the other provider's
        if "docs_path" in given:
            merged.pop("search_api", None)  # or the files' words would go to a web engine unasked
        merged |= given
    settings = Settings(**merged)
    settings.max_web_research_loops = (
        settings.max_web_research_loops or LOOPS[settings.research_depth]
    )
    return settings


def load(checkout: Path, *explicit: Mapping[str, Any]) -> Settings:
    if unknown := sorted(
        {name for level in explicit for name in level} - set(Settings.model_fields)
    ):
        known = ", ".join(RunSettings.model_fields)
        raise SettingsError(f"There is no setting '{unknown[0]}'. Those of a run are {known}.")
    found = variables(checkout)
    environment = {name: found.get(name.upper()) for name in Settings.model_fields}
    settings = stacked(assignments(checkout), environment, *explicit)
    if settings.use_provider == "cloud" and not settings.llm_provider:
        named = any(level.get("local_llm") for level in explicit)
        settings.llm_provider = "openrouter"
        settings.local_llm = settings.local_llm if named else settings.cloud_llm
    if settings.ramalama_model and not (settings.llm_provider or settings.local_llm):
        settings.llm_provider = "ramalama"
    return settings
