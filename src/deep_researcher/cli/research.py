"""`deep-researcher TOPIC`."""

import tempfile
from pathlib import Path

from deep_researcher.cli.arguments import Parser, add_output, add_settings, settings_in
from deep_researcher.cli.main import CLEAN_UP, COMMANDS


def parser() -> Parser:
    parser = Parser(
        "",
        "Research a topic, and print a report in which every sentence is tied to a quote.",
        usage="deep-researcher TOPIC [options]",
        epilog=f"Other commands, each with its own --help: {', '.join(COMMANDS)}",
    )
    parser.add_argument("topic", metavar="TOPIC", nargs="*", help="a question or a topic")
    add_settings(parser)
    parser.add_argument(
        "--review-plan", action="store_true", default=None, help="edit the sub-questions first"
    )
    add_output(parser)
    return parser


def main(arguments: list[str], checkout: Path | None) -> int:
    options = parser().parse_intermixed_args(arguments)

    from deep_researcher import environment
    from deep_researcher.cli import prepare, screen
    from deep_researcher.evidence.topic import checked
    from deep_researcher.report import files
    from deep_researcher.runs.saved import SavedRun

    example = environment.assignments(checkout).get("example_topic") if checkout else ""
    topic = checked(" ".join(options.topic) if options.topic else example)
    settings = prepare.settled(checkout, settings_in(options))
    target = files.writable(options.output) if options.output is not None else None
    try:
        run = SavedRun.create(topic, settings)
    except OSError as error:
        screen.note(
            f"Warning: This run is not saved. {settings.data_folder}: {error.strerror}. "
            "Check the disk and DEEP_RESEARCHER_HOME.",
            "yellow",
        )
        CLEAN_UP.append((scratch := tempfile.TemporaryDirectory()).cleanup)
        run = SavedRun.create(topic, settings, Path(scratch.name))

    from deep_researcher.cli.working import work

    return work(run, options, target, checkout)
