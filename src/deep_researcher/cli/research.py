"""`deep-researcher TOPIC`."""

import os
from pathlib import Path
from typing import Any

from deep_researcher.cli.arguments import Parser, add_output, add_settings, settings_in
from deep_researcher.cli.main import COMMANDS, CUT_SHORT


def parser() -> Parser:
    parser = Parser(
        "",
        "Research a topic, and print a report in which every sentence is tied to a quote.",
        usage="deep-researcher TOPIC [options]",
        epilog=f"Other commands, each with its own --help: {', '.join(COMMANDS)}",
    )
    parser.add_argument("topic", metavar="TOPIC", nargs="*", help="a question or a topic")
    add_settings(parser)
    add_output(parser)
    return parser


def main(arguments: list[str], checkout: Path | None) -> int:
    options = parser().parse_intermixed_args(arguments)

    from deep_researcher import environment
    from deep_researcher.cli import screen
    from deep_researcher.evidence.topic import checked
    from deep_researcher.report import files

    folder, settings = checkout or Path(), settings_in(options)
    example = environment.assignments(folder).get("example_topic") if checkout else ""
    topic = checked(" ".join(options.topic) if options.topic else example)
    environment.load(folder, settings)
    target = files.writable(options.output) if options.output is not None else None
    for name, value in environment.variables(folder).items():  # such as proxies, for libraries
        os.environ.setdefault(name, value)

    import asyncio

    from deep_researcher.nodes.run import Setup
    from deep_researcher.workflow import wire

    async def research() -> Any:
        graph = wire(Setup(settings, checkout=folder, may_download=True))
        progress = screen.Progress(options.verbose)
        async for mode, event in graph.astream(
            {"research_topic": topic},
            stream_mode=["custom", "values"],
            output_keys=graph.output_channels,
        ):
            if mode == "custom":
                progress.show(event)
            else:
                state = event
        return state

    state = asyncio.new_event_loop().run_until_complete(research())
    try:
        if target:
            files.save(state, target)
            screen.note(f"Saved {target}")
    finally:
        screen.show(state, as_json=options.json or bool(checkout))
    return CUT_SHORT if state["stop_reason"] == "error" else 0
