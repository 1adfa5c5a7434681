"""Model files from Hugging Face: announced, resumable, and kept in its cache."""

import shutil
from collections.abc import Callable
from pathlib import Path

import huggingface_hub as hub
from filelock import FileLock
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from deep_researcher.errors import ResearchError, UnavailableError

Say = Callable[[str], None]


def folder(repo: str) -> Path:
    return Path(hub.constants.HF_ASSETS_CACHE, "deep-researcher", repo.replace("/", "--"))


def cached(repo: str, name: str) -> Path | None:
    theirs = hub.try_to_load_from_cache(repo, name)
    path = Path(theirs) if isinstance(theirs, str) else folder(repo) / name
    return path if path.exists() else None


def download(repo: str, name: str, say: Say) -> Path:
    """The hub's own downloader would start again from zero after an interruption."""
    if path := cached(repo, name):
        return path
    path, url = folder(repo) / name, hub.hf_hub_url(repo, name)
    try:
        remote = hub.get_hf_file_metadata(url, timeout=10)
        path.parent.mkdir(parents=True, exist_ok=True)
        part = path.with_name(f"{path.name}.{remote.etag}.part")
        with FileLock(f"{path}.lock"):
            if path.exists():
                return path
            if (size := remote.size or 0) > 10**7:
                say(f"Downloading {name} from {repo}, once: {size / 10**6:,.0f} MB")
            with part.open("ab") as file:
                http_get(
                    url,
                    file,
                    resume_size=file.tell(),
                    expected_size=remote.size,
                    headers=build_hf_headers(),
                    displayed_filename=name,
                )
            return part.replace(path)
    except Exception as error:
        raise explain(repo, error) from error


def list_files(repo: str) -> list[str]:
    try:
        return [file.rfilename for file in hub.model_info(repo, timeout=10).siblings or []]
    except Exception as error:
        raise explain(repo, error) from error


def explain(repo: str, error: Exception) -> ResearchError:
    if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404):
        status = error.response.status_code
        return UnavailableError(f"Hugging Face answered {status} for {repo}.")
    cause = str(error).partition("\n")[0] or type(error).__name__
    return ResearchError(
        f"Could not download {repo} ({cause}). Try again: the download goes on where it stopped."
    )


def build_once(target: Path, build: Callable[[Path], None]) -> Path:
    """Make a folder of converted files, so that it is there either whole or not at all."""
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            if not target.exists():
                draft = target.with_suffix(".part")
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                build(draft)
                draft.rename(target)
    return target
