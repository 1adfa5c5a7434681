"""`deep-researcher models`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from deep_researcher.cli.arguments import Parser
from deep_researcher.errors import ResearchError
from deep_researcher.report.text import one_line

if TYPE_CHECKING:
    from deep_researcher.settings import Settings


async def pull_with_ollama(name: str, settings: "Settings") -> None:
    import httpx
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import DownloadColumn, Progress

    from deep_researcher.llm import ollama
    from deep_researcher.network import client_for

    url, status = ollama.address(settings), "it broke off"
    columns = (*Progress.get_default_columns(), DownloadColumn())
    with Progress(*columns, console=Console(stderr=True)) as progress:
        task = progress.add_task(escape(name), total=None)
        try:
            async with (
                client_for(url, timeout=300) as client,
                client.stream("POST", f"{url}/api/pull", json={"model": name}) as response,
            ):
                async for line in response.aiter_lines():
                    step = json.loads(line or "{}")
                    status = step.get("error") or step.get("status", status)
                    if "total" in step:
                        progress.update(task, total=step["total"], completed=step.get("completed"))
        except (httpx.HTTPError, ValueError) as error:
            status = type(error).__name__
    if status != "success":
        raise ResearchError(
            f"Ollama could not pull {name}: {status}. Check the name, and try again."
        )


async def pull(settings: "Settings", named: bool) -> str:
    from deep_researcher.cli import screen
    from deep_researcher.llm import embedded, installed, ollama

    name = (
        settings.local_llm
        if named or settings.llm_provider in (None, "ollama", "embedded")
        else None
    )
    from_hub = settings.llm_provider == "embedded" or (
        name
        and "/" in name
        and ":" not in name
        and not name.startswith("hf.co")
        and settings.llm_provider != "ollama"
    )
    try:
        await ollama.call(settings, "/api/tags")
    except ResearchError:
        if not from_hub and (name or settings.llm_provider == "ollama"):
            raise
        from_hub = True
    if from_hub:
        return f"embedded:{embedded.ready(name) or embedded.obtain(name, True, screen.note)}"
    await pull_with_ollama(name := name or installed.suggestion()[1], settings)
    return f"ollama:{name}"


def main(arguments: list[str], checkout: Path | None) -> int:
    parser = Parser("models", "List the models at hand, or download one.")
    parser.add_argument("action", nargs="?", choices=["list", "pull"], default="list")
    parser.add_argument("name", metavar="NAME", nargs="?", help="an Ollama or Hugging Face name")
    options = parser.parse_args(arguments)

    from deep_researcher.cli import prepare, screen
    from deep_researcher.llm import installed

    settings = prepare.settled(checkout, {"local_llm": options.name})
    if options.action == "pull":
        name = prepare.wait_for(pull(settings, bool(options.name)))
        screen.note(f"Ready. Use it with --model {name}")
        return 0
    models = prepare.wait_for(installed.models(settings))
    for model in models:
        print(one_line(f"{model['provider']}:{model['name']}"))
    memory, suited = installed.suggestion()
    screen.note(
        f"{'No model is installed. ' * (not models)}With {memory:.0f} GB of memory, {suited} suits "
        "Ollama. `deep-researcher models pull` gets it or, without Ollama, the embedded model."
    )
    return 0
