"""`deep-researcher resume`."""

from pathlib import Path

from deep_researcher.cli.arguments import Parser, add_output
from deep_researcher.errors import SettingsError


def main(arguments: list[str], checkout: Path | None) -> int:
    parser = Parser("resume", "Go on with a run, with its own settings.")
    parser.add_argument("id", metavar="ID", nargs="?", help="default: the latest unfinished run")
    parser.add_argument("--max-loops", metavar="N", help="in all; on a finished run, digs deeper")
    add_output(parser)
    options = parser.parse_args(arguments)

    from deep_researcher.cli import prepare, screen
    from deep_researcher.report import files
    from deep_researcher.runs.saved import SavedRun, records

    settings = prepare.settled(checkout, {"max_web_research_loops": options.max_loops})
    target = files.writable(options.output) if options.output is not None else None
    if options.id is None:
        saved = records(settings, screen.note)
        options.id = next(
            (r["id"] for r in saved if r["status"] not in ("finished", "running")), ""
        )
        if not options.id:
            raise SettingsError("No run is unfinished. `deep-researcher runs` lists them all.")
    run = SavedRun.named(options.id, settings)
    screen.note(f"Resuming {run.id}: {run.record()['research_topic']}")

    from deep_researcher.cli.working import work

    loops = settings.max_web_research_loops if options.max_loops else None
    return work(run, options, target, checkout, loops)
