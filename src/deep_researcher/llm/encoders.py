"""Small English models that rank passages, point at answers and judge entailment."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from deep_researcher.llm import hub

FILES = ("config.json", "tokenizer.json", "model.safetensors")
MAX_TOKENS = 384
MAX_ANSWER_TOKENS = 16


class Encoder:
    repo: str

    @classmethod
    def folder(cls) -> Path:
        return hub.folder(cls.repo) / "onnx-1"

    @classmethod
    def obtain(cls, say: hub.Say) -> Path:
        def build(draft: Path) -> None:
            config, tokenizer, weights = (hub.download(cls.repo, name, say) for name in FILES)
            from deep_researcher.llm.to_onnx import convert  # slow, and of no use offline

            shutil.copy(tokenizer, draft / "tokenizer.json")
            convert(weights, config, draft / "model.onnx")

        return hub.build_once(cls.folder(), build)

    def __init__(self, say: hub.Say) -> None:
        folder = self.obtain(say)
        options = onnxruntime.SessionOptions()
        # Spinning threads would take the cores from the chat model.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.session = onnxruntime.InferenceSession(folder / "model.onnx", options)
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()

    def run(self, first: str, second: str) -> tuple[list[int], Any]:
        tokens = self.tokenizer.encode(
            (first, second),
            truncation=Truncation(MAX_TOKENS),
            padding=None,
            encode_special_tokens=True,
        )
        ids = list(tokens.ids)
        inputs = {"ids": ids, "segments": tokens.type_ids, "positions": range(len(ids))}
        arrays = {name: np.array([list(row)], np.int64) for name, row in inputs.items()}
        return ids, self.session.run(None, arrays)[0][0]


class Ranker(Encoder):
    repo = "cross-encoder/ms-marco-MiniLM-L6-v2"

    def __call__(self, question: str, text: str) -> float:
        """Log-odds that the text answers the question."""
        return float(self.run(question, text)[1][0])


class Reader(Encoder):
    repo = "deepset/tinyroberta-squad2"

    def __call__(self, question: str, text: str) -> list[tuple[str, float]]:
        """The likeliest answers in the text, each with its log-odds against there being none."""
        ids, logits = self.run(question, text)
        first = ids.index(ids[-1]) + 2  # two separators follow the question
        spans = logits[first:-1, :1] + logits[first:-1, 1] - logits[0].sum()
        allowed = np.triu(np.tril(np.ones_like(spans, bool), MAX_ANSWER_TOKENS))
        best = np.argsort(np.where(allowed, -spans, np.inf), axis=None)[: min(12, allowed.sum())]
        return [
            (self.tokenizer.decode(ids[first + a : first + b + 1]).strip(), float(spans[a, b]))
            for a, b in zip(*np.unravel_index(best, spans.shape), strict=True)
        ]


class Judge(Encoder):
    repo = "cross-encoder/nli-MiniLM2-L6-H768"

    def __call__(self, evidence: str, claim: str) -> float:
        """The probability that the evidence entails the claim."""
        odds = np.exp(self.run(evidence, claim)[1])
        return float(odds[1] / odds.sum())
