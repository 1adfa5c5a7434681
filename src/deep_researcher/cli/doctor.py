"""`deep-researcher doctor`."""

from difflib import get_close_matches
from pathlib import Path

from deep_researcher.cli.arguments import Parser, add_settings, settings_in
from deep_researcher.report.text import one_line


def main(arguments: list[str], checkout: Path | None) -> int:
    parser = Parser("doctor", "Try the model, each engine, the cache and the data folder.")
    add_settings(parser)
    given = settings_in(parser.parse_args(arguments))

    from deep_researcher import environment, health
    from deep_researcher.cli import prepare

    prepare.start_server(settings := prepare.settled(checkout, given))
    parts = prepare.wait_for(health.parts(settings, thorough=True))
    for name, part in parts.items():
        print(f"{part['status']:<8}{one_line(name):<12}{one_line(part['detail'])}")
    known = [name.upper() for name in type(settings).model_fields]
    for name in sorted(environment.variables(checkout or Path()).keys() - known):
        for meant in get_close_matches(name.upper(), known, 1, 0.88):
            print(f"{'note':<8}{'settings':<12}{one_line(name)} is no setting. Is it {meant}?")
    return int(any(part["status"] == "failed" for part in parts.values()))
