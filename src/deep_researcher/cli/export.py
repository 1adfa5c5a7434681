"""`deep-researcher export`."""

from pathlib import Path

from deep_researcher.choices import FORMATS, STYLES
from deep_researcher.cli.arguments import Parser


def main(arguments: list[str], checkout: Path | None) -> int:
    parser = Parser("export", "Write a saved run's report in any format, with no new research.")
    parser.add_argument("id", metavar="ID")
    parser.add_argument("-o", "--output", metavar="FILE", help=f"save as {', '.join(FORMATS)}")
    parser.add_argument("--style", metavar="NAME", help=", ".join(STYLES))
    options = parser.parse_args(arguments)

    from deep_researcher.cli import prepare, screen
    from deep_researcher.report import files
    from deep_researcher.runs.saved import SavedRun

    settings = prepare.settled(checkout, {"citation_style": options.style})
    state = SavedRun.named(options.id, settings).report(options.style and settings.citation_style)
    if options.output is None:
        print(state["running_summary"], end="")
    else:
        files.save(state, target := files.writable(options.output))
        screen.note(f"Saved {target}")
    return 0
