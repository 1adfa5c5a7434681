"""Which engines a run uses."""

import asyncio
import importlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from deep_researcher.choices import PAPER_ENGINES
from deep_researcher.engines import own
from deep_researcher.engines.protocol import Engine, Hit
from deep_researcher.errors import SettingsError
from deep_researcher.settings import Settings

NEEDS = {
    "searxng": "searxng_url",
    "tavily": "tavily_api_key",
    "brave": "brave_api_key",
    "docs": "docs_path",
    "mcp": "mcp_servers",
}
SCHOLARLY = re.compile(
    r"\b(papers|literature|studies|peer.reviewed|meta.analys[ie]s|systematic review|preprints?"
    r"|(clinical|randomi[sz]ed|controlled) trials?|state of the art|arxiv|pubmed"
    r"|(research|evidence|science) (says?|shows?|suggests?)"
    r"|(scientific|recent) (evidence|research))\b",
    re.IGNORECASE,
)


@dataclass
class Lineup:
    engines: dict[str, Engine]
    spares: dict[str, Engine] = field(default_factory=dict)  # for when all the others fail


def by_name(module: str, *leading: Any) -> Engine:
    async def search(query: str, settings: Settings) -> list[Hit]:
        """Imported on first use: together the clients would take a second to load."""
        engine = await asyncio.to_thread(importlib.import_module, f"{__package__}.{module}")
        hits: list[Hit] = await engine.search(*leading, query, settings)
        return hits

    return search


def mcp_servers(settings: Settings) -> dict[str, Any]:
    try:
        servers = json.loads(settings.secret("mcp_servers"))
        servers = servers.get("mcpServers", servers)
        if servers and all(
            server.get("url") or server.get("command") for server in servers.values()
        ):
            return dict(servers)
    except (ValueError, AttributeError):
        pass
    raise SettingsError('MCP_SERVERS must be JSON such as {"wiki": {"url": "http://host/mcp"}}.')


def built(names: Sequence[str], settings: Settings) -> dict[str, Engine]:
    engines: dict[str, Engine] = {}
    for name in (one for n in names for one in (PAPER_ENGINES if n == "papers" else [n])):
        if name in NEEDS and not getattr(settings, NEEDS[name]):
            raise SettingsError(f"Searching {name} needs {NEEDS[name].upper()} to be set.")
        if name == "mcp":
            engines |= {
                f"mcp:{key}": by_name(name, key, server)
                for key, server in mcp_servers(settings).items()
            }
        else:
            engines[name] = by_name(name)
    return engines


def configured(settings: Settings) -> list[str]:
    return [name for name, needed in NEEDS.items() if getattr(settings, needed)]


def lineup(settings: Settings, topic: str, own_engines: Sequence[own.OwnEngine]) -> Lineup:
    """The caller's own engines replace whatever would have been chosen for them."""
    given = {
        f"{own.name_of(engine)} ({n})": own.adapt(engine) for n, engine in enumerate(own_engines, 1)
    }
    if settings.search_api or given:
        names = settings.search_api.split(",") if settings.search_api else []
        return Lineup(built(names, settings) | given)
    if settings.docs_path:
        return Lineup(built(["docs"], settings))
    web = [name for name in configured(settings) if name != "mcp"]
    if names := web[:1] + ["mcp"] * bool(settings.mcp_servers):
        return Lineup(built(names, settings), built(web[1:], settings))
    scholarly = SCHOLARLY.search(topic) and not settings.sites
    return Lineup(built(["duckduckgo", "papers"] if scholarly else ["duckduckgo"], settings))
