"""Ask the model once, whatever it takes: within its window, patiently, and with a usable reply."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage, ToolCall

from deep_researcher.errors import ModelError
from deep_researcher.evidence.words import count_tokens
from deep_researcher.llm import providers
from deep_researcher.llm.model import COMPATIBLE
from deep_researcher.llm.replies import without_broken_end, without_reasoning
from deep_researcher.network import retry_after, without_login
from deep_researcher.settings import Settings
from deep_researcher.state import Model
from deep_researcher.tracing import span

Prompt = Callable[[int], str]  # from a budget of tokens, since a server may take less than it said
ATTEMPTS = 5
TEMPLATE_TOKENS = 100
THINKING_TOKENS = 6000
IMAGE_TOKENS = 1600
OPTIONAL = (
    "temperature",
    "max_completion_tokens",
    "max_tokens",
    "stream_options",
    "chat_template_kwargs",
)
TOO_LARGE = re.compile(r"too large|too long|context.(length|size|window)|reduce the length", re.I)


def complaint(error: BaseException | None) -> str:
    """All that the server said. OpenAI's client leaves much of it out of the error's text."""
    body = str(getattr(error, "body", None) or "")
    return str(error) if body in str(error) else f"{error} - {body}"


@dataclass
class Chat:
    settings: Settings
    model: Model  # updated with what its replies and errors teach
    own: BaseChatModel | None
    warn: Callable[[str], None]
    tools: list[dict[str, Any]] = field(default_factory=list)
    image: str = ""  # a data URL
    calls: list[ToolCall] = field(default_factory=list)  # those of the last reply
    usage: Counter[str] = field(default_factory=Counter)

    def budget(self, limit: int) -> int:
        window = self.model["window"]
        thinking = min(THINKING_TOKENS, window // 4) if self.model["thinks"] else 0
        attached = 300 * bool(self.tools) + min(IMAGE_TOKENS, window // 4) * bool(self.image)
        return window - min(limit, window // 3) - thinking - attached - TEMPLATE_TOKENS

    async def ask(self, prompt: Prompt, limit: int, schema: Any = None) -> str:
        budget, self.calls = self.budget(limit), []
        for attempt in range(1, ATTEMPTS + 1):
            text = prompt(budget)
            if count_tokens(text) > self.budget(limit):
                self.warn("A prompt did not fit the model's window. Raise CONTEXT_WINDOW.")
                return ""
            room = self.model["window"] - count_tokens(text) - TEMPLATE_TOKENS
            allowed = min(room, limit + THINKING_TOKENS * self.model["thinks"])
            try:
                with span("model call", prompt=text) as details:
                    raw, finished = await self.stream(text, allowed, schema, details)
            except Exception as error:
                budget = (
                    await self.recover(error, attempt, min(budget, count_tokens(text))) or budget
                )
                continue
            reply = without_reasoning(raw)
            if reply or self.calls:
                return reply if finished or schema else without_broken_end(reply)
            if self.model["thinks"] or finished:
                break
            self.model["thinks"] = True
            budget = min(budget, self.budget(limit))
        self.warn(
            "The model gave no answer, only reasoning or nothing at all, so the sources' own "
            "words stand in. A larger CONTEXT_WINDOW leaves it more room to reason."
        )
        return ""

    async def stream(
        self, text: str, limit: int, schema: Any, details: dict[str, Any]
    ) -> tuple[str, bool]:
        """The reply, and whether the model finished it. Only silence times out, not slow work."""
        connection: AbstractAsyncContextManager[BaseChatModel] = (
            nullcontext(self.own)
            if self.own
            else providers.connect(self.settings, self.model, limit, schema)
        )
        patience = self.settings.model_timeout or 120 + count_tokens(text) / 5
        reply, reason = "", None
        tokens: dict[str, Any] = {}
        calling: Any = None
        picture = {"type": "image_url", "image_url": {"url": self.image}}
        message = HumanMessage([{"type": "text", "text": text}, picture] if self.image else text)
        async with connection as chat, asyncio.timeout(patience) as timeout:
            equipped = chat.bind_tools(self.tools) if self.tools else chat
            # The tag keeps unchecked text out of LangGraph's "messages" stream.
            async for chunk in equipped.astream([message], {"tags": ["nostream"]}):
                timeout.reschedule(asyncio.get_running_loop().time() + patience)
                about = chunk.response_metadata
                reply += chunk.text
                if getattr(chunk, "tool_call_chunks", None):
                    calling = calling + chunk if calling else chunk
                reason = (
                    about.get("done_reason")
                    or about.get("finish_reason")
                    or about.get("stop_reason")
                    or reason
                )
                tokens = dict(chunk.usage_metadata or tokens)
                if len(reply) > 10 * (limit + THINKING_TOKENS):  # it ignores the limit
                    reason = "length"
                    break
        self.calls = calling.tool_calls if calling else []
        read = int(tokens.get("input_tokens") or count_tokens(text))
        written = int(tokens.get("output_tokens") or count_tokens(reply))
        self.usage.update(calls=1, tokens_in=read, tokens_out=written)
        details |= {
            "gen_ai.request.model": self.model["name"],
            "gen_ai.usage.input_tokens": read,
            "gen_ai.usage.output_tokens": written,
            "reply": reply,
        }
        cut_off = str(reason).lower() in ("length", "max_tokens", "error", "content_filter")
        return reply.encode(errors="replace").decode(), not cut_off and bool(reason or self.own)

    async def recover(self, error: Exception, attempt: int, sent: int) -> int | None:
        """Get ready to try again, perhaps with a smaller budget, or raise."""
        status, message = getattr(error, "status_code", None), complaint(error)
        refused = [
            name for name in OPTIONAL if name in message and name not in self.model["refuses"]
        ]
        wait = retry_after(getattr(getattr(error, "response", None), "headers", {})) or attempt
        if attempt < ATTEMPTS:
            if status == 413 or (status in (400, 429) and TOO_LARGE.search(message)):
                return sent * 2 // 3 if sent < 2000 else sent // 2
            if status in (400, 422) and refused:
                self.model["refuses"] += [min(refused, key=message.index)]
                return None
            busy = status == 429 and "insufficient_quota" not in message and wait <= 120
            if busy or (status in (408, 500, 502, 503, 504, 529) and attempt < 3 and wait <= 120):
                await asyncio.sleep(wait)
                return None
        raise ModelError(self.explain(error, status)) from error

    def explain(self, error: Exception, status: int | None) -> str:
        name, provider = self.model["name"], COMPATIBLE.get(self.model["provider"])
        where = f"The model {name} at {without_login(providers.address(self.settings, self.model))}"
        if isinstance(error, TimeoutError):
            return f"{where} timed out. If it is only slow, raise MODEL_TIMEOUT."
        if provider and status in (401, 403):
            return f"{where} refused the key. Check {provider.keys[0].upper()}."
        cause = " ".join(complaint(error).split()) or type(error).__name__
        if provider and (key := self.settings.secret(*provider.keys)):
            cause = cause.replace(key, "***")
        return f"{where} failed: {cause[:300].rstrip('.')}. Check its name and its server."
