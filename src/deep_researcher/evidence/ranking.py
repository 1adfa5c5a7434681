"""Order passages by how well they answer a question."""

import math
from collections import Counter

from deep_researcher.evidence.ledger import Passage, in_context
from deep_researcher.evidence.words import terms



def sigmoid(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(log_odds, -50)))


def bm25(query: str, texts: list[Counter[str]]) -> list[float]:
    """Over the texts at hand only, so a word that they all share counts for little."""
    scores, lengths = [0.0] * len(texts), [text.total() for text in texts]
    usual_length = sum(lengths) / len(texts) or 1 if texts else 1
    for term in set(terms(query)):
        having = [n for n, text in enumerate(texts) if term in text]
        rarity = math.log(1 + (len(texts) - len(having) + 0.5) / (len(having) + 0.5))
        for n in having:
            count = texts[n][term]
            scores[n] += rarity * count / (count + 0.6 + 0.6 * lengths[n] / usual_length)
    return scores


def counted(passages: list[Passage]) -> list[Counter[str]]:
    return [Counter(terms(in_context(passage))) for passage in passages]
