"""`deep-researcher chat`."""

import re
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

from deep_researcher.cli.arguments import Parser, add_settings, settings_in
from deep_researcher.errors import ResearchError, SettingsError

HELP = "Ask anything. /image FILE [QUESTION] attaches an image, /reset forgets, /exit ends."


def lines(earlier: list[str]) -> Iterator[str]:
    if not sys.stdin.isatty():
        yield from sys.stdin
        return
    from prompt_toolkit import PromptSession
    from prompt_toolkit.history import InMemoryHistory

    session: PromptSession[str] = PromptSession("\n> ", history=InMemoryHistory(earlier))
    while True:
        try:
            yield session.prompt()
        except (EOFError, KeyboardInterrupt):
            return


def with_image(line: str) -> tuple[str, str]:
    """The question and the image. A path with spaces is quoted or escaped."""
    from deep_researcher.chat.images import MAX_BYTES, data_url

    if not (found := re.fullmatch(r"""/image\s+("[^"]+"|'[^']+'|(?:\\ |\S)+)\s*(.*)""", line)):
        raise SettingsError(HELP)
    path = Path(found[1].strip("\"'").replace("\\ ", " ")).expanduser()
    try:
        with path.open("rb") as file:
            return found[2] or "What is in this image?", data_url(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from error


def main(arguments: list[str], checkout: Path | None) -> int:
    parser = Parser("chat", "Talk with an assistant that searches, and cites what it found.")
    parser.add_argument(
        "id", metavar="ID", nargs="?", default="terminal", help="a run to ask about, or any name"
    )
    add_settings(parser)
    options = parser.parse_args(arguments)

    from deep_researcher.chat.conversation import Conversation
    from deep_researcher.chat.reply import reply
    from deep_researcher.cli import prepare, screen
    from deep_researcher.nodes.run import Setup
    from deep_researcher.nodes.wrapper import wait_for

    given = settings_in(options)
    settings = prepare.settled(checkout, given)
    conversation = Conversation(options.id, settings)
    prepare.start_server(prepare.settled(checkout, conversation.run_settings | given))
    setup, status = Setup(given, checkout=checkout or Path(), may_download=True), 0
    screen.note(HELP, "dim")
    if conversation.recent:
        screen.note(f"Going on from: {conversation.recent[-1]['message']}", "dim")
    if sys.stdin.isatty():  # Ctrl-C stops one answer
        signal.signal(signal.SIGINT, signal.default_int_handler)
    for line in filter(None, map(str.strip, lines([t["message"] for t in conversation.turns]))):
        if line.lower().removeprefix("/") in ("exit", "quit"):
            break
        if line.lower() in ("/help", "help", "?"):
            screen.note(HELP)
            continue
        try:
            if line == "/reset":
                conversation.path.unlink(missing_ok=True)
                screen.note("Forgotten.")
                continue
            message, image = with_image(line) if re.match(r"/\w+( |$)", line) else (line, "")
            turn = wait_for(reply(options.id, message, setup, screen.Progress(False).show, image))
            screen.markdown(turn["reply"] + "\n")
        except KeyboardInterrupt:
            screen.note("Stopped.")
        except ResearchError as error:
            screen.note(f"Error: {error}", "red")
            status = int(not sys.stdin.isatty())
    return status
