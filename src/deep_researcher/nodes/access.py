"""What a caller over an API may choose: only what the operator enabled, and never a file."""

from deep_researcher.choices import PAPER_ENGINES
from deep_researcher.engines.catalog import NEEDS
from deep_researcher.errors import SettingsError
from deep_researcher.llm import providers
from deep_researcher.settings import Settings
from deep_researcher.state import Model


def check_engines(search_api: str | None, operators: Settings) -> None:
    enabled = (operators.search_api or "").replace("papers", ",".join(["papers", *PAPER_ENGINES]))
    for name in (search_api or "").split(","):
        private = operators.docs_path and not enabled and name not in NEEDS
        if name and (private or (enabled and name not in enabled.split(","))):
            raise SettingsError(
                f"This server does not search {name}. Choose from: {enabled or 'docs'}."
            )


def check_model(provider: str | None, name: str | None, operators: Settings) -> None:
    enabled = (operators.llm_provider, "ollama", None, operators.openai_base_url and "openai")
    if provider not in enabled and not providers.has_key(operators, provider):
        raise SettingsError(
            f"This server has not enabled {provider}. Its operator sets LLM_PROVIDER."
        )
    is_file = name and (provider == "embedded" or name.lower().endswith(".gguf"))
    if is_file and name != operators.local_llm:
        raise SettingsError("Only this server's operator can choose a model file, with LOCAL_LLM.")


def check_kept_model(model: Model, operators: Settings) -> None:
    """The state names the model that was found, which may be a default that nobody chose."""
    if model["provider"] == "embedded":
        from deep_researcher.llm import embedded

        if model["name"] not in (operators.local_llm, embedded.DEFAULT, embedded.FALLBACK):
            check_model("embedded", model["name"], operators)
    elif model["provider"] != "langchain":
        check_model(model["provider"], None, operators)
