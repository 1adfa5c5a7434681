"""`deep-researcher serve`."""

import socket
from pathlib import Path

from deep_researcher.cli.arguments import Parser
from deep_researcher.errors import ResearchError, SettingsError


def main(arguments: list[str], checkout: Path | None) -> int:
    parser = Parser("serve", "Serve the web page and the HTTP API.")
    parser.add_argument("--host", default="127.0.0.1", help="any but loopback needs API_TOKEN")
    parser.add_argument("--port", type=int, default=8000)
    options = parser.parse_args(arguments)

    import uvicorn

    from deep_researcher.cli import prepare, screen
    from deep_researcher.llm import providers
    from deep_researcher.network import is_loopback
    from deep_researcher.server.app import create_app

    settings, six = prepare.settled(checkout, {}), ":" in options.host
    host = f"[{options.host}]" if six else options.host
    if not (is_loopback(f"//{host}") or settings.api_token):
        raise SettingsError(f"Others can reach {host}. Set API_TOKEN to a long random text first.")
    try:
        family = socket.AF_INET6 if six else socket.AF_INET
        listener = socket.create_server((options.host, options.port), family=family)
    except (OSError, OverflowError) as error:
        raise SettingsError(f"Cannot listen there: {error}. Change --host or --port.") from error
    try:  # now, since no caller may start a download
        prepare.start_server(settings)
        prepare.wait_for(providers.choose(settings, None, True, screen.note, screen.note))
    except ResearchError as error:
        screen.note(f"Warning: {error}", "yellow")
    app = create_app(checkout or Path())
    screen.note(f"Serving at http://{host}:{listener.getsockname()[1]}", "bold")
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1)
    prepare.wait_for(uvicorn.Server(config).serve([listener]))
    return 0
