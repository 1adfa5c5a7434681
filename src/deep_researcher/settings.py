"""What can be set, and which values are valid."""

import os
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

import platformdirs
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    ValidatorFunctionWrapHandler,
    model_validator,
)

from deep_researcher.choices import DEPTHS, ENGINES, PROVIDERS, STYLES
from deep_researcher.errors import SettingsError


def listed(value: Any) -> list[str]:
    items = map(str, value) if isinstance(value, list | tuple | set) else str(value).split(",")
    return [item.strip().lower() for item in items if item.strip()]


def choice(options: tuple[str, ...], several: bool = False) -> BeforeValidator:
    def check(value: Any) -> str:
        typed = listed(value)
        names = [name.translate(str.maketrans("", "", " .-_")) for name in typed]
        if not names or not set(names) <= set(options) or (names[1:] and not several):
            raise ValueError
        return ",".join(dict.fromkeys(names))

    return BeforeValidator(check)


def address(value: str) -> str:
    url = value if "://" in value else f"http://{value}"
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError
    return url.rstrip("/")


def site(value: str) -> str:
    parts = urlsplit(address(value.removeprefix("site:").removeprefix("*.")))
    if " " in value:
        raise ValueError
    return parts.netloc.removeprefix("www.") + parts.path


def day(value: Any) -> str:
    parts = [int(part) for part in str(value).replace("/", "-").split("-")]
    if len(parts) > 3 or not 1000 <= parts[0] <= 9999:
        raise ValueError
    return date(*[*parts, 1, 1][:3]).isoformat()[: 1 + 3 * len(parts)]


def key(value: SecretStr) -> SecretStr:
    if not (value.get_secret_value().isascii() and value.get_secret_value().isprintable()):
        raise ValueError
    return value


def tidy(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    text = value.strip()
    quoted = text[:1] in ("'", '"') and text.count(text[0]) == 2 and text[0] == text[-1]
    return text[1:-1].strip() if quoted else text


def setting(description: str, valid: str | tuple[str, ...] = "", **rules: Any) -> Any:
    """`valid` completes "must be ..." in errors and in the docs."""
    extra: dict[str, Any] = {"valid": valid}
    if isinstance(valid, tuple):
        extra = {"valid": f"one of {', '.join(valid)}", "enum": list(valid)}
    return Field(
        rules.pop("default", None), description=description, json_schema_extra=extra, **rules
    )


Address = Annotated[str, AfterValidator(address)]
Key = Annotated[SecretStr, AfterValidator(key)]
Day = Annotated[str, BeforeValidator(day)]
Sites = Annotated[
    list[Annotated[str, AfterValidator(site)]], Field(min_length=1), BeforeValidator(listed)
]
Place = Annotated[
    Path, AfterValidator(lambda path: Path(os.path.normpath(path.expanduser().absolute())))
]
URL, KEY = "an http or https address", "a key of ASCII characters"
DAY, SITES = "a date such as 2024, 2024-03 or 2024-03-15", "a comma list such as docs.example.org"


class RunSettings(BaseModel):
    """Settings for one run."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    local_llm: str | None = setting("The model's name, or provider:name", "text")
    llm_provider: Annotated[str, choice(PROVIDERS)] | None = setting(
        "Who runs the model. Unset: a running Ollama, else the embedded engine", PROVIDERS
    )
    search_api: Annotated[str, choice(ENGINES, several=True)] | None = setting(
        "Where to search; several in a comma list. Unset: what is configured, else DuckDuckGo",
        ENGINES,
    )
    research_depth: Annotated[Literal["quick", "standard", "deep"], choice(DEPTHS)] = setting(
        "How much to read and write: up to 1, 3 or 10 loops", DEPTHS, default="standard"
    )
    max_web_research_loops: int | None = setting(
        "The most loops to run. Unset: the depth decides",
        "a whole number from 1 to 100",
        ge=1,
        le=100,
    )
    min_confidence: float = setting(
        "Stop once confidence reaches this", "a number from 0 to 10", default=8, ge=0, le=10
    )
    max_seconds: float | None = setting(
        "Stop after this long, and report what was found", "a number above 0", gt=0
    )
    research_language: str | None = setting(
        "The report's language. Unset: the question's",
        "a language's name or code",
        pattern=r"^[\w ()-]{2,40}$",
    )
    report_instructions: str | None = setting(
        "The reader's wishes: audience, length, an outline, a table",
        "text of at most 2,000 characters",
        max_length=2000,
    )
    citation_style: Annotated[str, choice(STYLES)] = setting(
        "How the sources are listed", STYLES, default="numeric"
    )
    sites: Sites | None = setting("Read only from these sites", SITES)
    exclude_sites: Sites | None = setting("Never read from these sites", SITES)
    since: Day | None = setting("Leave out sources dated before this", DAY)
    until: Day | None = setting("Leave out sources dated after this", DAY)
    min_sources: int | None = setting(
        "Go on until this many sources are cited", "a whole number from 1 to 200", ge=1, le=200
    )
    review_plan: bool = setting(
        "Pause for the sub-questions to be edited", "true or false", default=False
    )
    fresh: bool = setting("Use nothing that earlier runs cached", "true or false", default=False)

    @model_validator(mode="wrap")
    @classmethod
    def explain(cls, values: Any, validate: ValidatorFunctionWrapHandler) -> Self:
        if isinstance(values, dict):
            tidied = {name: tidy(value) for name, value in values.items()}
            values = {name: value for name, value in tidied.items() if value not in (None, "", [])}
        try:
            settings: Self = validate(values)
        except ValidationError as error:
            name = str(next(iter(error.errors()[0]["loc"]), ""))
            if name not in cls.model_fields.keys() & Settings.model_fields.keys():
                raise
            extra: Any = cls.model_fields[name].json_schema_extra
            # An operator's value may hold a password.
            typed = f", not {str(values[name])[:40]!r}" if name in RunSettings.model_fields else ""
            raise SettingsError(f"{name.upper()} must be {extra['valid']}{typed}.") from None
        if settings.since and settings.until and settings.since > f"{settings.until}~":
            raise SettingsError("SINCE is later than UNTIL. Swap them.")
        return settings


class Settings(RunSettings):
    """Adds what only the operator may set: keys, addresses, paths and commands."""

    ollama_base_url: Address | None = setting("Ollama's address", URL)
    ollama_host: Address | None = setting("The same, as Ollama itself spells it", URL)
    openai_base_url: Address | None = setting("Any OpenAI-compatible server, with its /v1", URL)
    openai_api_key: Key | None = setting("For OpenAI, or the server at OPENAI_BASE_URL", KEY)
    openrouter_api_key: Key | None = setting("For OpenRouter", KEY)
    gemini_api_key: Key | None = setting("For Gemini", KEY)
    google_api_key: Key | None = setting("For Gemini, if GEMINI_API_KEY is unset", KEY)
    anthropic_api_key: Key | None = setting("For Anthropic", KEY)
    lm_api_token: Key | None = setting("For LM Studio, if it asks for one", KEY)
    llama_api_key: Key | None = setting("For llama.cpp or RamaLama, if it asks for one", KEY)
    vllm_api_key: Key | None = setting("For vLLM, if it asks for one", KEY)
    use_provider: Annotated[str, choice(("local", "cloud"))] = setting(
        "With no LLM_PROVIDER: the local model, or CLOUD_LLM", ("local", "cloud"), default="local"
    )
    cloud_llm: str = setting("The model on OpenRouter", "text", default="google/gemini-2.5-flash")
    ramalama_model: str | None = setting("The model that RamaLama serves", "text")
    ramalama_host: Address | None = setting("RamaLama's host. Unset: 127.0.0.1", "a host's name")
    ramalama_port: int | None = setting(
        "RamaLama's port. Unset: 8080", "a whole number from 1 to 65535", ge=1, le=65535
    )
    context_window: int | None = setting(
        "The model's window in tokens, over what its server reports", "2048 or more", ge=2048
    )
    model_timeout: float | None = setting(
        "Seconds that the model may stay silent. Unset: 120, more for a long prompt",
        "a number above 0",
        gt=0,
    )
    searxng_url: Address | None = setting("A SearXNG server with JSON enabled", URL)
    tavily_api_key: Key | None = setting("For Tavily", KEY)
    brave_api_key: Key | None = setting("For Brave Search", KEY)
    ncbi_api_key: Key | None = setting("Raises PubMed's rate limit", KEY)
    openalex_api_key: Key | None = setting("Raises OpenAlex's daily allowance", KEY)
    contact_email: str | None = setting(
        "Sent to Wikipedia, PubMed and Crossref, which ask for one",
        "an email address",
        pattern=r"^[!-'*-~]+@[!-'*-~]+$",
    )
    duckduckgo_base_url: Address | None = setting("Stands in for DuckDuckGo's HTML page", URL)
    tavily_base_url: Address = setting("Tavily's API", URL, default="https://api.tavily.com")
    brave_base_url: Address = setting("Brave's API", URL, default="https://api.search.brave.com")
    wikipedia_base_url: Address | None = setting("Unset: Wikipedia in the query's language", URL)
    arxiv_base_url: Address = setting("arXiv's API", URL, default="https://export.arxiv.org")
    pubmed_base_url: Address = setting(
        "PubMed's E-utilities", URL, default="https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
    )
    crossref_base_url: Address = setting("Crossref's API", URL, default="https://api.crossref.org")
    openalex_base_url: Address = setting("OpenAlex's API", URL, default="https://api.openalex.org")
    docs_path: Place | None = setting("A file or folder to research", "a path")
    mcp_servers: SecretStr | None = setting("MCP servers to search, as JSON", "JSON")
    fetch_allow_hosts: Annotated[list[str], BeforeValidator(listed)] | None = setting(
        "Private hosts that pages may be fetched from", "a comma list of host or host:port"
    )
    redis_url: SecretStr | None = setting(
        "Keeps the cache in Redis, not SQLite", "a redis:// address"
    )
    api_token: Key | None = setting("What callers of `serve` must send", KEY)
    deep_researcher_home: Place | None = setting(
        "Where all data but model files is stored. Unset: the user's cache and data folders",
        "a path",
    )

    def secret(self, *names: str) -> str:
        """The first of these that is set."""
        found = filter(None, (getattr(self, name) for name in names))
        return next((value.get_secret_value() for value in found), "")

    @property
    def allowed_hosts(self) -> list[str]:
        return [host.split("://")[-1].rstrip("/") for host in self.fetch_allow_hosts or []]

    @property
    def cache_folder(self) -> Path:
        return self.deep_researcher_home or platformdirs.user_cache_path("deep-researcher")

    @property
    def data_folder(self) -> Path:
        return self.deep_researcher_home or platformdirs.user_data_path("deep-researcher")

    @property
    def of_run(self) -> dict[str, Any]:
        return self.model_dump(include=set(RunSettings.model_fields))
