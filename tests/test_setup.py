"""`doctor`, `models` and RamaLama."""

import json
import os
import socket
import sys
from pathlib import Path

import pytest
from commands import forked
from offline import NOWHERE
from samples import FACT, QUESTION
from servers import Reply

RAMALAMA = f"""#!{sys.executable}
import sys, time
from pathlib import Path
sys.path.insert(0, {str(Path(__file__).parent)!r})
from servers import Model
if sys.argv[1] == "serve":
    Path("arguments").write_text(" ".join(sys.argv))
    Model(int(sys.argv[sys.argv.index("--port") + 1]))
    time.sleep(300)
"""


def test_doctor_tries_each_part_and_names_the_fix(web, model, monkeypatch):
    done = forked("doctor")
    assert (done.returncode, "4,096 tokens" in done.stdout, len(model.prompts)) == (0, True, 1)
    monkeypatch.setenv("REDIS_URL", NOWHERE.replace("http", "redis"))
    web.routes["/search"] = Reply(status=403)
    monkeypatch.setenv("LOCAL_LMM", "tiny")
    done = forked("doctor", "--model", "missing")
    assert "LOCAL_LMM is no setting. Is it LOCAL_LLM?" in done.stdout
    assert done.returncode == 1
    assert all(fix in done.stdout for fix in ("ollama pull missing", "search.formats", "REDIS_URL"))


def test_models_lists_suggests_and_pulls(model):
    done = forked("models")
    assert (done.stdout, "qwen3:" in done.stderr) == ("ollama:tiny\n", True)
    steps = [{"status": "pulling manifest"}, {"status": "pulling 1a", "total": 10}]
    for last, status in (({"status": "success"}, 0), ({"error": "pull model manifest: no"}, 1)):
        model.routes["/api/pull"] = "\n".join(map(json.dumps, [*steps, last]))
        assert forked("models", "pull", "gemma3:4b").returncode == status
    assert model.asked("/api/pull")[0].json == {"model": "gemma3:4b"}


@pytest.mark.skipif(os.name == "nt", reason="the stand-in is a script with a shebang")
def test_ramalama_is_started_on_loopback_and_stopped(lighthouse, monkeypatch, free_port):
    Path("ramalama").write_text(RAMALAMA)
    Path("ramalama").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=os.pathsep)
    monkeypatch.setenv("RAMALAMA_MODEL", "tiny")
    monkeypatch.setenv("RAMALAMA_PORT", str(free_port))
    done = forked(QUESTION)
    assert (FACT in done.stdout, "tiny (ramalama)" in done.stderr) == (True, True)
    assert "--host 127.0.0.1" in Path("arguments").read_text()
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", free_port))
