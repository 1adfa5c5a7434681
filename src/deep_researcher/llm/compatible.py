"""Models behind an OpenAI-compatible API."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import httpx
from langchain_core.language_models import BaseChatModel

from deep_researcher.errors import ResearchError, SettingsError
from deep_researcher.llm.model import COMPATIBLE, Provider, new_model
from deep_researcher.network import certificates, client_for, is_loopback, proxy_for, without_login
from deep_researcher.settings import Settings
from deep_researcher.state import Model

CLOUD_WINDOW, REMOTE_WINDOW, LOCAL_WINDOW = 128_000, 16_384, 4096


def provider_for(name: str, settings: Settings) -> Provider:
    """OPENAI_BASE_URL moves the local providers and `openai`, never another cloud's key."""
    provider, url = COMPATIBLE[name], settings.openai_base_url
    if name == "ramalama" and (settings.ramalama_host or settings.ramalama_port):
        host = httpx.URL(settings.ramalama_host or "http://127.0.0.1")
        host = host.copy_with(host="127.0.0.1") if host.host == "0.0.0.0" else host
        url = str(host.copy_with(port=settings.ramalama_port or host.port or 8080))
    if not url or url == provider.url or (provider.default_model and name != "openai"):
        return provider
    url = url if urlsplit(url).path else f"{url}/v1"
    return replace(provider, url=url, default_model="", limit="max_tokens")


async def reported_window(
    client: httpx.AsyncClient, name: str, root: str, model: str
) -> int | None:
    with suppress(httpx.HTTPError, ValueError, LookupError, TypeError):
        if name == "lmstudio":
            listed = (await client.get(f"{root}/api/v1/models")).json()["models"]
            entry = {entry["key"]: entry for entry in listed}[model]
            return int(entry["loaded_instances"][0]["config"]["context_length"])
        return int(
            (await client.get(f"{root}/props")).json()["default_generation_settings"]["n_ctx"]
        )
    return None


async def describe(name: str, settings: Settings) -> Model:
    provider = provider_for(name, settings)
    key, model = settings.secret(*provider.keys), settings.local_llm or provider.default_model
    if provider.default_model:
        if not key:
            raise SettingsError(f"{name} needs a key. Set {provider.keys[0].upper()}.")
        return new_model(name, model, CLOUD_WINDOW, thinks=True)
    listed: dict[str, Any] = {}
    async with client_for(provider.url, timeout=10) as client:
        client.headers.update({"Authorization": f"Bearer {key}"} if key else {})
        try:
            response = await client.get(f"{provider.url}/models")
        except httpx.HTTPError as error:
            raise ResearchError(
                f"No {name} server answers at {without_login(provider.url)} "
                f"({type(error).__name__}). Start it, or set OPENAI_BASE_URL."
            ) from error
        with suppress(ValueError, LookupError, TypeError):
            listed = {entry["id"]: entry for entry in response.json()["data"]}
        if not (model := model or next((entry for entry in listed if "embed" not in entry), "")):
            raise SettingsError(
                f"The {name} server lists no model (it answered {response.status_code}). "
                f"Name one with --model, and set {provider.keys[0].upper()} if it needs a key."
            )
        entry = listed.get(model, {})
        window = entry.get("max_model_len") or entry.get("context_length")
        window = window or await reported_window(
            client, name, provider.url.removesuffix("/v1"), model
        )
    return new_model(
        name, model, window or (LOCAL_WINDOW if is_loopback(provider.url) else REMOTE_WINDOW)
    )


@asynccontextmanager
async def connect(
    provider: Provider, key: str, model: Model, limit: int
) -> AsyncIterator[BaseChatModel]:
    import httpx2
    from langchain_openai import ChatOpenAI

    other_limit = "max_completion_tokens" if provider.limit == "max_tokens" else "max_tokens"
    body: dict[str, Any] = {
        other_limit if provider.limit in model["refuses"] else provider.limit: limit
    }
    if not provider.default_model:  # several cloud models refuse a temperature
        body["temperature"] = 0
    if provider.jinja:
        body["chat_template_kwargs"] = {"enable_thinking": False}
    route: dict[str, Any] = {
        "verify": certificates(),
        "proxy": proxy_for(provider.url),
        "trust_env": False,
    }
    with httpx2.Client(**route) as unused:
        async with httpx2.AsyncClient(**route) as client:
            yield ChatOpenAI(
                model=model["name"],
                base_url=provider.url,
                api_key=key or "none",  # type: ignore[arg-type]
                extra_body={
                    name: value for name, value in body.items() if name not in model["refuses"]
                },
                http_client=unused,
                http_async_client=client,
                openai_proxy=None,
                max_retries=0,
                stream_usage="stream_options" not in model["refuses"],
                stream_chunk_timeout=None,
                use_responses_api=False,
            )
