"""`deep-researcher runs`."""

from datetime import datetime
from pathlib import Path

from deep_researcher.cli.arguments import Parser
from deep_researcher.report.text import one_line


def main(arguments: list[str], checkout: Path | None) -> int:
    parser = Parser("runs", "List the saved runs, show one's report, or delete some.")
    parser.add_argument("action", nargs="?", choices=["list", "show", "delete"], default="list")
    parser.add_argument("ids", metavar="ID", nargs="*")
    options = parser.parse_args(arguments)
    if bool(options.ids) == (options.action == "list"):
        parser.error("show and delete take a run's ID, and list takes none")

    from deep_researcher.cli import prepare, screen
    from deep_researcher.runs.saved import SavedRun, records

    settings = prepare.settled(checkout, {})
    for run in [SavedRun.named(name, settings) for name in dict.fromkeys(options.ids)]:
        if options.action == "show":
            screen.show(run.report(), as_json=False)
        else:
            run.delete()
            screen.note(f"Deleted {run.id}")
    if options.action == "list":
        if not (saved := records(settings, screen.note)):
            screen.note("No runs are saved.")
        for record in saved:
            when = f"{datetime.fromisoformat(record['created']).astimezone():%Y-%m-%d %H:%M}"
            topic = one_line(record["research_topic"])[:100]
            print(f"{record['id']}  {when}  {record['status']:<8}  {topic}")
    return 0
