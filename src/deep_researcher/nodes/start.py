"""Begin a run: settle its settings and its model, and clear whatever the thread held before."""

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import Any

from deep_researcher import environment
from deep_researcher.choices import PAPER_ENGINES
from deep_researcher.errors import SettingsError
from deep_researcher.evidence import topic
from deep_researcher.evidence.language import language_code, language_of
from deep_researcher.evidence.words import LANGUAGES
from deep_researcher.llm import providers
from deep_researcher.nodes import access
from deep_researcher.nodes.run import Setup
from deep_researcher.settings import RunSettings, Settings
from deep_researcher.state import Brief, State, Usage


def settle(setup: Setup, chosen: Mapping[str, Any], over_api: bool) -> Settings:
    settings = environment.load(setup.checkout, setup.settings, chosen)
    if over_api:
        operators = environment.load(setup.checkout, setup.settings)
        access.check_engines(settings.search_api, operators)
        access.check_model(settings.llm_provider, settings.local_llm, operators)
        if settings.local_llm != operators.local_llm and not (
            settings.llm_provider or settings.openai_base_url
        ):
            settings.llm_provider = "ollama"  # or a path would be tried as a model file
    return settings


def recall(setup: Setup, state: State, over_api: bool) -> Settings:
    """The run's own settings. A caller can rewrite a thread's state, so they are checked again."""
    kept = {name: state["run_settings"].get(name) for name in RunSettings.model_fields}
    settings = settle(setup, kept, over_api)
    if over_api:
        operators = environment.load(setup.checkout, setup.settings)
        access.check_kept_model(state["model"], operators)
        kept["search_api"] = settings.search_api  # to unset it would enable the default engine
    unset = [name for name in state["run_settings"] if name in kept and kept[name] is None]
    return settings.model_copy(update=dict.fromkeys(unset))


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
    typed: object, setup: Setup, settings: Settings, write: Callable[[Any], None]
) -> State:
    def say(text: str) -> None:
        write({"step": "note", "text": text})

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
