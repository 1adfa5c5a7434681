"""`deep-researcher cache`."""

import shutil
from pathlib import Path

from deep_researcher.cli.arguments import Parser
from deep_researcher.errors import ResearchError


def main(arguments: list[str], checkout: Path | None) -> int:
    parser = Parser("cache", "Show or clear the cache and the indexes of --docs folders.")
    parser.add_argument("action", nargs="?", choices=["show", "clear"], default="show")
    action = parser.parse_args(arguments).action

    from deep_researcher.cli import prepare
    from deep_researcher.reading.cache import HOUR, LIFETIMES, MAX_BYTES, store_for

    settings = prepare.settled(checkout, {})
    indexes = settings.cache_folder / "index"
    try:
        store = store_for(settings)
        if action == "clear":
            store.clear()
            shutil.rmtree(indexes, ignore_errors=True)
        entries = store.sizes()
    except Exception as error:
        fix = "Check REDIS_URL" if settings.redis_url else "`deep-researcher cache clear` resets it"
        raise ResearchError(f"Cannot open the cache: {error}. {fix}.") from error
    print(
        f"{'Cleared' if action == 'clear' else 'Cache'}: {store} (at most {MAX_BYTES // 10**6} MB)"
    )
    rows = [
        (
            kind,
            [size for key, size in entries if key.startswith(f"{kind}:")],
            f"for {lifetime // HOUR // 24} d",
        )
        for kind, lifetime in LIFETIMES.items()
    ]
    rows.append(
        ("index", [file.stat().st_size for file in indexes.glob("*.sqlite")], "until cleared")
    )
    for kind, sizes, kept in rows:
        print(f"{kind:<7}{len(sizes):>8,} entries {sum(sizes) / 10**6:>8.1f} MB   kept {kept}")
    return 0
