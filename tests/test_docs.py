"""The docs are checked against the code. `python tests/test_docs.py` rewrites their tables."""

import os
import re
import shutil
from pathlib import Path

import pytest
from commands import started
from dotenv import dotenv_values
from samples import CHECKOUT, FACT, QUESTION

from deep_researcher.cli.arguments import OPTIONS
from deep_researcher.settings import RunSettings, Settings

SETTINGS = CHECKOUT / "docs/settings.md"
PAGES = [*sorted(CHECKOUT.glob("*.md")), *sorted(CHECKOUT.glob("docs/*.md"))]


def examples(page, kind="python"):
    found = re.findall(rf"```{kind}\n(.*?)```", (CHECKOUT / "docs" / page).read_text("utf-8"), re.S)
    assert found
    return [
        code.replace("Eiffel Tower", "Velmar Lighthouse").replace("330", "47") for code in found
    ]


def table(names, with_options):
    flags = {setting: flag for flag, setting, _, _ in OPTIONS} | {
        "fresh": "--fresh",
        "review_plan": "--review-plan",
    }
    rows = ["| Variable | " + "Option | " * with_options + "Meaning | Values | Default |"]
    rows.append("|" + "---|" * (4 + with_options))
    for name in names:
        field = Settings.model_fields[name]
        default = "" if field.default is None else f"`{field.default}`"
        cells = [f"`{name.upper()}`", *[f"`{flags.get(name)}`"] * with_options, field.description]
        rows.append(f"| {' | '.join([*cells, field.json_schema_extra['valid'], default])} |")
    return "\n".join(rows) + "\n"


def with_tables(text):
    operators = [name for name in Settings.model_fields if name not in RunSettings.model_fields]
    tables = iter([table(RunSettings.model_fields, True), table(operators, False)])
    return re.sub(r"(?m)^\| Variable .*\n(\|.*\n)*", lambda _: next(tables), text)


def test_the_settings_tables_are_current():
    text = SETTINGS.read_text("utf-8")
    assert (text.count("| Variable |"), text) == (2, with_tables(text))


def test_the_example_env_file_sets_nothing_and_names_only_real_settings():
    path = CHECKOUT / ".env.example"
    assert dotenv_values(path) == {}
    assert {n.lower() for n in re.findall(r"(\w+)=", path.read_text())} <= set(
        Settings.model_fields
    )


@pytest.mark.parametrize("example", examples("library.md"))
def test_examples_run(example, lighthouse, capsys):
    exec(
        example.replace(
            'ChatOllama(model="qwen3:4b"',
            f'ChatOllama(model="a", base_url="{os.environ["OLLAMA_BASE_URL"]}"',
        ),
        {},
    )
    assert FACT in capsys.readouterr().out


def test_a_new_engine_and_provider(web, model, lighthouse, monkeypatch):
    package = shutil.copytree(CHECKOUT / "src/deep_researcher", Path("deep_researcher"))
    for example in examples("extending.md", "(?:python|diff)"):
        example = example.replace("https://handbook.example/find", f"{web.url}/search")
        name, *lines = example.replace("https://acme.example", model.url).splitlines()
        path = package / name.removeprefix("# ")
        old, new = ("\n".join(line[1:] for line in lines if line[:1] == sign) for sign in "-+")
        path.write_text(
            path.read_text("utf-8").replace(old, new) if old else "\n".join(lines), "utf-8"
        )
    monkeypatch.setenv("ACME_API_KEY", "acme-key")
    assert FACT in started(QUESTION, "--provider", "acme", "--search", "handbook").stdout
    assert model.requests[-1].headers["Authorization"] == "Bearer acme-key"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


if __name__ == "__main__":
    SETTINGS.write_text(with_tables(SETTINGS.read_text("utf-8")), "utf-8")
