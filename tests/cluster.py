"""The team's set-up on loopback: PostgreSQL, Redis and Aegra's processes.

TEAM_ENV names a Python 3.12 environment with PostgreSQL and the `team` extra, as `.ci/run` makes.
"""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from samples import CHECKOUT
from servers import unused_port, wait_for_port

from deep_researcher.settings import Settings

TOKENS = {"ana": "ana-0123456789abcdef", "bo": "bo-0123456789abcdef"}
QUICK_RECOVERY = {
    "HEARTBEAT_INTERVAL_SECONDS": "2",
    "LEASE_DURATION_SECONDS": "8",
    "REAPER_INTERVAL_SECONDS": "2",
    "STUCK_PENDING_THRESHOLD_SECONDS": "10",
}


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Cluster(ExitStack):
    def __init__(self, variables):
        super().__init__()
        self.programs = Path(os.environ["TEAM_ENV"]) / "bin"
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.redis_port, self.postgres_port, self.workers = unused_port(), unused_port(), {}
        inherited = {k: v for k, v in os.environ.items() if k.lower() not in Settings.model_fields}
        self.variables = {
            **inherited,
            **QUICK_RECOVERY,
            "DATABASE_URL": f"postgresql://postgres@127.0.0.1:{self.postgres_port}/postgres",
            "REDIS_URL": f"redis://127.0.0.1:{self.redis_port}",
            "REDIS_BROKER_ENABLED": "true",
            "TEAM_TOKENS": ",".join(f"{name}={token}" for name, token in TOKENS.items()),
            "DEEP_RESEARCHER_HOME": str(self.folder / "home"),
            "LOG_LEVEL": "WARNING",
            **variables,
        }

    def __enter__(self):
        try:
            self.start_postgres()
            self.start_redis()
        except BaseException:
            self.close()
            raise
        return self

    def start(self, line, port, **options):
        process = subprocess.Popen(
            list(map(str, line)), cwd=self.folder, start_new_session=True, **options
        )
        self.callback(kill, process)
        wait_for_port(process, port)
        return process

    def start_postgres(self):
        user = "nobody" if os.getuid() == 0 else None  # it refuses to run as root
        if user:
            shutil.chown(self.folder, user)
        data, port = self.folder / "postgres", self.postgres_port
        line = [self.programs / "initdb", "--no-sync", "--username", "postgres", data]
        subprocess.run(line, user=user, cwd=self.folder, check=True, capture_output=True)
        line = [self.programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", ""]
        server = self.start([*line, "-c", "max_connections=200"], port, user=user)
        self.callback(server.wait)
        self.callback(server.send_signal, signal.SIGQUIT)  # its children are in other groups

    def start_redis(self):
        line = ["redis-server", "--bind", "127.0.0.1", "--port", self.redis_port, "--save", ""]
        self.redis = self.start(line, self.redis_port, stdout=subprocess.DEVNULL)

    def start_worker(self, port=None):
        port, config = port or unused_port(), CHECKOUT / "deploy/aegra.json"
        line = [self.programs / "aegra", "serve", "--config", config, "--host", "127.0.0.1"]
        url = f"http://127.0.0.1:{port}"
        self.workers[url] = self.start([*line, "--port", port], port, env=self.variables)
        return url
