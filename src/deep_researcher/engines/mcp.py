"""The search tools of the MCP servers that the operator named."""

import json
import re
from contextlib import suppress
from typing import Any

from langchain_mcp_adapters.client import MultiServerMCPClient

from deep_researcher.engines.own import hits_from
from deep_researcher.engines.protocol import Hit
from deep_researcher.errors import RefusedError, SearchError
from deep_researcher.settings import Settings


def is_search(tool: str, wanted: str | None) -> bool:
    """Never a guess beyond the name: another tool might change something."""
    return tool == wanted if wanted else bool(re.search("(?<!re)search(?!.*replace)", tool.lower()))


async def search(name: str, server: dict[str, Any], query: str, settings: Settings) -> list[Hit]:
    connection: Any = {key: value for key, value in server.items() if key not in ("tool", "type")}
    connection.setdefault("transport", "streamable_http" if "url" in server else "stdio")
    if "command" in server:
        connection.setdefault("args", [])
    async with MultiServerMCPClient({name: connection}).session(name) as session:
        tools = sorted((await session.list_tools()).tools, key=lambda tool: len(tool.name))
        if tool := next((tool for tool in tools if is_search(tool.name, server.get("tool"))), None):
            arguments = [
                *tool.inputSchema.get("required", []),
                *tool.inputSchema.get("properties", {}),
            ]
            reply = await session.call_tool(tool.name, dict.fromkeys(arguments[:1], query))
    if not tool:
        names = ", ".join(tool.name for tool in tools)
        raise RefusedError(f'it has no search tool. Set "tool" in MCP_SERVERS to one of: {names}')
    texts = [block.text for block in reply.content if block.type == "text"]
    if reply.isError:
        raise SearchError(" ".join(texts)[:200])
    hits = []
    for text in texts:
        results = text
        with suppress(ValueError):
            results = json.loads(text) if text.lstrip().startswith(("{", "[")) else text
        hits += hits_from(results, name)
    return hits
