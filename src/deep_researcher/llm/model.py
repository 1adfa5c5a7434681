"""What a run knows about its chat model, and the table of OpenAI-compatible providers."""

from dataclasses import dataclass

from deep_researcher.state import Model

ROOMY = 16_000


def new_model(provider: str, name: str, window: int, thinks: bool = False) -> Model:
    return Model(provider=provider, name=name, window=window, thinks=thinks, refuses=[])


def is_roomy(model: Model) -> bool:
    """Whether it is asked to plan, to infer and to write a whole report."""
    return model["window"] >= ROOMY


@dataclass(frozen=True)
class Provider:
    url: str
    keys: tuple[str, ...]
    default_model: str = ""  # a cloud provider has one; a local server says what it has loaded
    limit: str = "max_tokens"
    jinja: bool = False  # it takes chat_template_kwargs, which can turn thinking off


COMPATIBLE = {
    "openai": Provider(
        "https://api.openai.com/v1", ("openai_api_key",), "gpt-5-mini", "max_completion_tokens"
    ),
    "openrouter": Provider(
        "https://openrouter.ai/api/v1", ("openrouter_api_key",), "google/gemini-2.5-flash"
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("gemini_api_key", "google_api_key"),
        "gemini-2.5-flash",
    ),
    "anthropic": Provider(
        "https://api.anthropic.com/v1", ("anthropic_api_key",), "claude-sonnet-4-5"
    ),
    "lmstudio": Provider("http://localhost:1234/v1", ("lm_api_token",)),
    "llamacpp": Provider("http://127.0.0.1:8080/v1", ("llama_api_key",), jinja=True),
    "vllm": Provider("http://localhost:8000/v1", ("vllm_api_key",), jinja=True),
    "ramalama": Provider("http://127.0.0.1:8080/v1", ("llama_api_key",), jinja=True),
}
