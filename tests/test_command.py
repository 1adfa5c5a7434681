import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from commands import forked, started
from samples import CHECKOUT, FACT, QUESTION, TOPIC, WORKINGS
from servers import Reply, in_turn

from deep_researcher import ResearchError, environment

MAIN = [CHECKOUT / "main.py"]


def test_a_pipe_gets_markdown_and_progress_goes_to_stderr(lighthouse):
    done = started(QUESTION, "-o", "report.md")
    assert done.stdout.startswith(f"# {QUESTION}\n")
    assert done.stdout == Path("report.md").read_text("utf-8")
    assert done.stderr.splitlines()[0] == "Model: tiny (ollama). Search: searxng"
    assert all(words in done.stderr for words in ("Searching: ", "Read: ", "confidence 8/10"))


def test_main_prints_json_and_has_an_example_topic(lighthouse):
    assert json.loads(started(QUESTION, program=MAIN).stdout)["answer"] == FACT
    example = environment.assignments(CHECKOUT)["example_topic"]
    assert json.loads(started(program=MAIN).stdout)["research_topic"] == example


@pytest.mark.parametrize("option", ["--help", "--depht"])
def test_help_and_typos_load_nothing_slow(option):
    imports = started(option, program=["-X", "importtime", "-m", "deep_researcher"]).stderr
    assert "argparse" in imports
    assert "langgraph" not in imports
    assert "pydantic" not in imports


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([""], "topic is empty"),
        (["x", "--search", "bing"], "one of duckduckgo, tavily"),
        (["x", "--max-loops", "0"], "from 1 to 100"),
        (["x", "--max-loops", "three"], "from 1 to 100"),
        (["x", "--docs", "nowhere"], "no file or folder"),
        (["x", "-o", "report.pdf"], ".md, .html"),
        (["x", "-o", "nowhere/report.md"], "Cannot write"),
    ],
)
def test_wrong_input_gets_one_line_and_exit_2(web, arguments, words):
    done = forked(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr
    assert web.requests == []


def test_exit_1_without_a_report(web):
    web.routes["/search"] = Reply(status=404)
    done = forked(QUESTION)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (1, "", False)


def test_exit_3_with_a_report_cut_short(strong, lighthouse):
    strong.script = in_turn("{}", WORKINGS[0], Reply(status=404))
    done = forked(TOPIC)
    assert (done.returncode, WORKINGS[0] in done.stdout) == (3, True)


def test_ctrl_c(model, lighthouse):
    model.script = model.silence
    line = [sys.executable, "-m", "deep_researcher", QUESTION]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        while not model.prompts and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=30)[1].endswith("\nStopped.\n")
    assert process.returncode == 130


def test_a_page_cannot_drive_the_terminal(web):
    web.page("Velmar \x1b]0;owned\x07 [red]", f"{FACT} \x1b[2J", "/page")
    done = forked(QUESTION)
    assert FACT in done.stdout
    assert "\x1b" not in done.stdout + done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_dotenv_file_as_people_save_it(tmp_path, encoding):
    lines = [
        "SEARCH_API = SearXNG",
        "# Réglages",
        'SEARXNG_URL="localhost:8888/"',
        "TAVILY_API_KEY=",
    ]
    (tmp_path / ".env").write_bytes("\r\n".join(lines).encode(encoding))
    settings = environment.load(tmp_path)
    assert (settings.search_api, settings.searxng_url) == ("searxng", "http://localhost:8888")
    assert settings.tavily_api_key is None


def test_argument_then_environment_then_configuration(tmp_path):
    source = (
        "import os; os.abort()\nlocal_llm = 'a'\nmin_confidence = 5\nmax_web_research_loops = 7"
    )
    (tmp_path / "configuration.py").write_text(source)
    (tmp_path / ".env").write_text("LOCAL_LLM=b\nMIN_CONFIDENCE=6")
    settings = environment.load(tmp_path, {"local_llm": "c"})
    assert (settings.local_llm, settings.min_confidence, settings.max_web_research_loops) == (
        "c",
        6,
        7,
    )
    assert environment.load(tmp_path, {"research_depth": "Deep"}).max_web_research_loops == 10
    assert "LOCAL_LLM" not in os.environ


def test_configuration_with_code_for_a_value(tmp_path):
    (tmp_path / "configuration.py").write_text("\nlocal_llm = input()")
    with pytest.raises(ResearchError, match="line 2: give each setting a plain value"):
        environment.load(tmp_path)
