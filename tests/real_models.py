"""The whole graph on real models. These download 1 GB: `pytest -n0 tests/real_models.py`."""

import json

import pytest
from commands import started
from offline import REAL_HUB
from samples import FACT, QUESTION, WORKINGS


@pytest.fixture(autouse=True)
def real_hub(monkeypatch):
    for name, value in REAL_HUB.items():
        monkeypatch.setenv(name, value) if value else monkeypatch.delenv(name, raising=False)


def test_the_embedded_engine_and_the_helper_models(web, lighthouse):
    web.page("Korrin Lighthouse", "The Korrin Lighthouse is 52 metres tall.")
    done = started(QUESTION, "--json", "--model", "embedded:HuggingFaceTB/SmolLM2-135M-Instruct")
    assert done.returncode == 0, done.stderr
    state = json.loads(done.stdout)
    assert "47" in state["answer"]
    assert (state["warnings"], state["usage"]["tokens_out"] > 0) == ([], True)
    assert state["claims"][0]["citations"][0]["quote"] in [FACT, *WORKINGS]
