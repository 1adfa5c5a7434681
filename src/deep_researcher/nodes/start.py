"""Begin a run: settle its settings and its model, and clear whatever the thread held before."""

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import Any

from deep_researcher import environment
from deep_researcher.choices import PAPER_ENGINES
from deep_researcher.engines.catalog import NEEDS
from deep_researcher.errors import SettingsError
from deep_researcher.evidence import topic
from deep_researcher.evidence.language import language_code, language_of
from deep_researcher.evidence.words import LANGUAGES
from deep_researcher.llm import providers
from deep_researcher.nodes.run import Setup
from deep_researcher.settings import Settings
from deep_researcher.state import Brief, State, Usage


def check_enabled(chosen: Settings, operators: Settings) -> None:
    """A caller over an API chooses among what the operator enabled, and never names a file."""
    enabled = (operators.search_api or "").replace("papers", ",".join(["papers", *PAPER_ENGINES]))
    for name in (chosen.search_api or "").split(","):
        private = operators.docs_path and not enabled and name not in NEEDS
        if name and (private or (enabled and name not in enabled.split(","))):
            raise SettingsError(
                f"This server does not search {name}. Choose from: {enabled or 'docs'}."
            )
    provider, name = chosen.llm_provider, chosen.local_llm or ""
    if provider not in (operators.llm_provider, "ollama", None) and not providers.has_key(
        operators, provider
    ):
        raise SettingsError(
            f"This server has not enabled {provider}. Its operator sets LLM_PROVIDER."
        )
    if (
        name
        and name != operators.local_llm
        and (provider == "embedded" or name.lower().endswith(".gguf"))
    ):
        raise SettingsError("Only this server's operator can choose a model file, with LOCAL_LLM.")


def settle(setup: Setup, chosen: Mapping[str, Any], over_api: bool) -> Settings:
    settings = environment.load(setup.checkout, setup.settings, chosen)
    if over_api:
        operators = environment.load(setup.checkout, setup.settings)
        check_enabled(settings, operators)
        if settings.local_llm != operators.local_llm and not (
            settings.llm_provider or settings.openai_base_url
        ):
            settings.llm_provider = "ollama"  # or a path would be tried as a model file
    return settings


def brief_for(text: str, settings: Settings) -> Brief:
    question, wishes = topic.split_wishes(text)
    asked_in = language_of(topic.without_addresses(question) or "the")
    language = language_code(settings.research_language or asked_in)
    wishes = "\n".join(filter(None, [wishes, settings.report_instructions]))
    several = topic.outline(wishes) or (settings.min_sources or 0) > 1
    return Brief(
        question=question,
        wishes=wishes,
        language=language,
        phrases=LANGUAGES.get(language, LANGUAGES["en"])["phrases"],
        narrow=topic.is_narrow(question, asked_in) and not several,
    )


async def first_state(
    typed: object, setup: Setup, settings: Settings, say: Callable[[str], None]
) -> State:
    text, started = topic.checked(typed), time.time()
    engines = setup.lineup(settings, text).engines
    if "docs" in engines and not await asyncio.to_thread(settings.docs_path.exists):  # type: ignore[union-attr]
        raise SettingsError(
            f"There is no file or folder {settings.docs_path}. Check --docs or DOCS_PATH."
        )
    notes = "Search: " + ", ".join(engines)
    if not settings.search_api and PAPER_ENGINES[0] in engines:
        notes += " (the paper engines too, as the question is scholarly)"
    may_download = setup.may_download or settings.llm_provider == "embedded"
    model = await providers.choose(
        settings, setup.model, may_download, lambda text: say(f"{text}. {notes}"), say
    )
    return State(
        research_topic=text,
        answer="",
        running_summary="",
        claims=[],
        sources_gathered=[],
        gaps=[],
        confidence=0,
        research_loop_count=0,
        stop_reason=None,
        trail=[],
        warnings=[],
        usage=Usage(
            model=f"{model['provider']}:{model['name']}",
            calls=0,
            tokens_in=0,
            tokens_out=0,
            seconds=0,
        ),
        brief=await asyncio.to_thread(brief_for, text, settings),
        run_settings=settings.of_run,
        started=started,
        model=model,
        questions=[],
        sources={},
        searched=[],
        refused={},
    )
