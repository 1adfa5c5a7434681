"""The encoders as a run uses them: loaded once, cached, and optional. None means "can't tell"."""

import threading
import time
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any

from deep_researcher.evidence.language import looks_english
from deep_researcher.reading.cache import Cache

RETRY_SECONDS = 600
LOCKS = {name: threading.Lock() for name in ("Ranker", "Reader", "Judge")}
LOADED: dict[str, Any] = {}
FAILURE = {"until": 0.0}
WITHOUT = "The helper models are missing, so passages and claims were judged by their words alone."


@dataclass
class Helpers:
    may_download: bool
    cache: Cache
    say: Callable[[str], None]
    warn: Callable[[str], None]

    def load(self, name: str) -> Any:
        with LOCKS[name]:
            if name in LOADED:
                return LOADED[name]
            from deep_researcher.llm import encoders

            encoder = getattr(encoders, name)
            if not (encoder.folder().exists() or self.may_download):
                self.warn(f"{WITHOUT} A search of the web downloads them; one of files never does.")
            elif time.monotonic() < FAILURE["until"] and not encoder.folder().exists():
                self.warn(f"{WITHOUT} They could not be downloaded.")
            else:
                try:
                    missing = not encoder.folder().exists()
                    LOADED[name] = encoder(self.say)
                    for other in LOCKS if missing else ():  # a later run over files won't download
                        getattr(encoders, other).obtain(self.say)
                except Exception as error:
                    FAILURE["until"] = time.monotonic() + RETRY_SECONDS
                    self.say(str(error))
                    self.warn(f"{WITHOUT} They could not be downloaded.")
            return LOADED.get(name)

    def warm_up(self) -> None:
        """Load those that are on disk, while the run waits for its searches."""

        def load_all() -> None:
            from deep_researcher.llm import encoders

            for name in LOCKS:
                if getattr(encoders, name).folder().exists():
                    self.load(name)

        if len(LOADED) < len(LOCKS):
            # ONNX Runtime aborts a process that exits while a daemon is loading it.
            threading.Thread(target=copy_context().run, args=[load_all], daemon=False).start()

    def call(self, name: str, first: str, second: str) -> Any:
        if not (looks_english(first) and looks_english(second)):
            return None
        request = [name, first, second]
        if (result := self.cache.get("model", request)) is None and (encoder := self.load(name)):
            self.cache.put("model", request, result := encoder(first, second))
        return result

    def rank(self, question: str, text: str) -> float | None:
        return self.call("Ranker", question, text)  # type: ignore[no-any-return]

    def read(self, question: str, text: str) -> list[tuple[str, float]] | None:
        return self.call("Reader", question, text)  # type: ignore[no-any-return]

    def judge(self, evidence: str, claim: str) -> float | None:
        return self.call("Judge", evidence, claim)  # type: ignore[no-any-return]
