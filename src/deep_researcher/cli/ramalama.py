"""Start RamaLama for one command, where it is chosen and installed but not serving."""

import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import suppress

import httpx
import psutil

from deep_researcher.cli.main import CLEAN_UP
from deep_researcher.cli.screen import note
from deep_researcher.errors import ResearchError, SettingsError
from deep_researcher.llm.compatible import provider_for
from deep_researcher.network import is_loopback
from deep_researcher.settings import Settings


def stop(process: subprocess.Popen[bytes]) -> None:
    """A container engine passes the signal on. A name to stop it by is refused without one."""
    with suppress(psutil.Error):
        family = [(parent := psutil.Process(process.pid)), *parent.children(recursive=True)]
        for member in family:
            member.terminate()
        for member in psutil.wait_procs(family, timeout=5)[1]:
            member.kill()


def ensure(settings: Settings) -> None:
    url = httpx.URL(provider_for("ramalama", settings).url)
    if not ((program := shutil.which("ramalama")) and is_loopback(str(url))):
        return
    with suppress(OSError), socket.create_connection((url.host, url.port or 80), timeout=2):
        return
    if not (model := settings.ramalama_model or settings.local_llm):
        raise SettingsError("RamaLama is not serving. Set RAMALAMA_MODEL, and it will be started.")
    window = settings.context_window or 8192
    # Left to itself, it would listen on every interface.
    options = ["--host", "127.0.0.1", "--port", str(url.port), "--ctx-size", str(window)]
    note(f"Starting RamaLama with {model}. The first time, it downloads the model.")
    with tempfile.TemporaryFile() as log, httpx.Client(trust_env=False) as client:
        line = [program, "serve", *options, "--", model]
        process = subprocess.Popen(line, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        CLEAN_UP.append(lambda: stop(process))
        while process.poll() is None:
            with suppress(httpx.HTTPError):
                if client.get(url.copy_with(path="/health")).status_code in (200, 404):
                    return
            time.sleep(0.3)
        log.seek(0)
        said = log.read().decode(errors="replace").strip(" .\n")[-300:]
    raise ResearchError(f"RamaLama stopped: {said}. Check RAMALAMA_MODEL.")
