"""llama.cpp inside this process, for someone who has installed nothing."""

import secrets
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

from deep_researcher.errors import ResearchError, SettingsError, UnavailableError
from deep_researcher.llm import hub
from deep_researcher.llm.model import Provider

DEFAULT = "Qwen/Qwen3-4B-GGUF/Qwen3-4B-Q4_K_M.gguf"
FALLBACK = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
WINDOW = 8192
KEY = secrets.token_hex()  # the engine listens on loopback, where other users could reach it
LOADING = threading.Lock()


def split(name: str) -> tuple[str, str]:
    parts = name.split("/", 2)
    return "/".join(parts[:2]), "".join(parts[2:])


def on_disk(name: str) -> Path | None:
    repo, file = split(name)
    if (path := Path(name).expanduser()).is_file():
        return path
    if name.startswith(("/", ".", "~")) or "/" not in name or "\\" in name:
        raise SettingsError(
            f"There is no model file '{name}'. Give a GGUF file, or a Hugging Face name "
            f"such as {FALLBACK}."
        )
    if file:
        return hub.cached(repo, file)
    return next(
        iter(
            sorted(hub.folder(repo).glob("*.gguf")) + sorted(hub.folder(repo).glob("gguf-1/*.gguf"))
        ),
        None,
    )


def fetch(name: str, say: hub.Say) -> Path:
    repo, file = split(name)
    if not file:
        ready = sorted(found for found in hub.list_files(repo) if found.endswith(".gguf"))
        file = next((found for found in ready if "q4_k_m" in found.lower()), "".join(ready[:1]))
    if file:
        return hub.download(repo, file, say)
    from deep_researcher.llm.to_gguf import convert

    return (
        hub.build_once(hub.folder(repo) / "gguf-1", lambda draft: convert(repo, draft, say))
        / "model.gguf"
    )


def ready(name: str | None) -> str | None:
    return next((one for one in ([name] if name else [DEFAULT, FALLBACK]) if on_disk(one)), None)


def obtain(name: str | None, may_download: bool, say: hub.Say) -> str:
    """Download the model, and give the name of the one that is now on disk."""
    if not may_download:
        raise ResearchError(
            "No model is at hand. Start Ollama with a chat model, or set LLM_PROVIDER: "
            "LLM_PROVIDER=embedded downloads one."
        )
    try:
        fetch(name or DEFAULT, say)
    except UnavailableError as error:
        if name:
            raise SettingsError(f"{error} Check the model's name.") from error
        say(f"{error} Using {FALLBACK} in its place.")
        return obtain(FALLBACK, may_download, say)
    return name or DEFAULT


@lru_cache(maxsize=4)
def load(path: Path, window: int) -> Any:
    import xllamacpp

    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise SettingsError(f"{path} is not a GGUF model file.")
    params = xllamacpp.CommonParams()
    params.model.path, params.n_ctx, params.n_parallel = str(path), window, 1
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [KEY]
    params.verbosity, params.use_jinja, params.warmup = -1, True, False
    try:
        return xllamacpp.Server(params)
    except Exception as error:
        raise ResearchError(f"Could not load {path} ({error}). Delete it and try again.") from error


def serve(name: str, window: int) -> Provider:
    if not (path := on_disk(name)):
        raise ResearchError(f"The model {name} is no longer on disk. Run again to download it.")
    with LOADING:
        return Provider(f"{load(path, window).listening_address}/v1", (), jinja=True)
