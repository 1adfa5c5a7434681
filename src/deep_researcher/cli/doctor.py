"""`deep-researcher doctor`."""

from pathlib import Path

from deep_researcher.cli.arguments import Parser, add_settings, settings_in
from deep_researcher.report.text import one_line


def main(arguments: list[str], checkout: Path | None) -> int:
    parser = Parser("doctor", "Try the model, each engine, the cache and the data folder.")
    add_settings(parser)
    given = settings_in(parser.parse_args(arguments))

    from deep_researcher import health
    from deep_researcher.cli import prepare

    prepare.start_server(settings := prepare.settled(checkout, given))
    parts = prepare.wait_for(health.parts(settings, thorough=True))
    for name, part in parts.items():
        print(f"{part['status']:<8}{one_line(name):<12}{one_line(part['detail'])}")
    return int(any(part["status"] == "failed" for part in parts.values()))
