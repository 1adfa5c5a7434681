"""Answer one message of a conversation."""

import asyncio
import re
from dataclasses import replace
from datetime import date
from typing import Any

from deep_researcher import environment
from deep_researcher.chat import agent, clock
from deep_researcher.chat.conversation import Conversation, Turn
from deep_researcher.chat.exchange import Exchange
from deep_researcher.chat.references import standing_alone
from deep_researcher.errors import ModelError, SettingsError
from deep_researcher.evidence.words import count_tokens
from deep_researcher.llm.abilities import abilities
from deep_researcher.llm.chat import complaint
from deep_researcher.nodes.run import Run, Setup
from deep_researcher.nodes.start import first_state
from deep_researcher.report.text import escaped
from deep_researcher.runs.job import Show

PROMPT = """\
Today is {today}. You are a research assistant. Reply briefly to the user.

{history}
User: {message}"""
NEEDS_NO_SOURCE = re.compile(
    r"(?i)(hi|hello|hey|good \w+|thanks?|thank you|ok(ay)?|great|cool|(good)?bye)\b[^?]{0,20}$"
    r"|(hi|hello|hey)?\W*(how|who|what) (are|can) you\b[^?]{0,10}\??$"
    r"|(please )?(translate|rephrase|rewrite|(write|tell)( me)? an? (poem|haiku|story|joke))\b"
    r"|my name is\b|.*\b(my name|did (i|you) (just )?(say|ask))\b"
)
ASKS_FOR_REPORT = re.compile(r"(?is)(?:please )?(?:research|write a report on)\b:? (\S.+)")
BLIND = "The model {name} cannot see images. Choose a vision model, such as gemma3 or qwen2.5vl."


async def from_memory(exchange: Exchange) -> Turn:
    def prompt(budget: int) -> str:
        history = exchange.conversation.history(budget - count_tokens(PROMPT + exchange.message))
        return PROMPT.format(today=date.today(), history=history, message=exchange.message)

    if not (text := await exchange.run.chat.ask(prompt, 500)):
        raise ModelError("The model gave no answer. Try again, or choose another model.")
    return exchange.unsourced(text)


async def by_rule(exchange: Exchange) -> Turn:
    """For a model that calls no tools, code decides."""
    message, run = exchange.message, exchange.run
    if asks := clock.ASKS.fullmatch(message):
        return exchange.unsourced(escaped(clock.time_in(asks[1] or "")), "*(From the clock.)*")
    if NEEDS_NO_SOURCE.match(message):
        return await from_memory(exchange)
    asked = await standing_alone(message, exchange.conversation, run)
    if asked != message:
        run.say(f"Taking that as: {asked}")
    if asks := ASKS_FOR_REPORT.fullmatch(asked):
        return await exchange.research(asks[1])
    return await exchange.look_up(asked)


async def answer(exchange: Exchange, image: str) -> Turn:
    chat = exchange.run.chat
    can, blind = await abilities(chat.settings, chat.model), BLIND.format(name=chat.model["name"])
    if image and "vision" not in can:
        raise SettingsError(blind)
    try:
        if image:
            chat.image = image
            return await from_memory(exchange)
        if "tools" in can:
            return await agent.converse(exchange)
    except ModelError as error:
        cause = complaint(error.__cause__)
        if image and re.search("(?i)image|vision|multi.?modal", cause):
            raise SettingsError(f"{blind} Its server said: {cause[:200]}") from error
        if image or not re.search("(?i)tool|function.call", cause):
            raise
        chat.tools = []
    return await by_rule(exchange)


async def reply(session: str, message: str, setup: Setup, show: Show, image: str = "") -> Turn:
    """`image` is a data URL. A conversation about a run has that run's model and sources."""
    settings = await asyncio.to_thread(environment.load, setup.checkout, setup.settings)
    conversation = await asyncio.to_thread(Conversation, session, settings)
    inherited = {**conversation.run_settings, "report_instructions": None, "min_sources": None}
    if "llm_provider" in setup.settings:
        inherited["local_llm"] = None
    setup = replace(setup, settings={**inherited, **setup.settings, "review_plan": False})
    settings = await asyncio.to_thread(environment.load, setup.checkout, setup.settings)
    told: set[str] = set()

    def tell(event: dict[str, Any]) -> None:
        """Once, though several of the graph's runs may say it."""
        if event["text"] not in told and event["step"] != "plan":
            told.add(event["text"])
            show(event)

    state = await first_state(message, setup, settings, tell)
    run = Run(setup, settings, state, tell)
    turn = await answer(Exchange(state["research_topic"], conversation, run), image)
    try:
        conversation.add(turn)
    except OSError as error:
        run.warn(f"Cannot save the conversation in {conversation.path}: {error.strerror}.")
    return turn
