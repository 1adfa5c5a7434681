"""The tests download nothing, and give the same results whichever models this machine has.

Imported before Hugging Face's client, which reads its variables only once.
"""

import os
import sys
import tempfile

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each process would compile everything anew
sys.dont_write_bytecode = False
os.environ["PYDANTIC_DISABLE_PLUGINS"] = "true"  # as the commands do
NOWHERE = "http://127.0.0.1:9"
EMPTY_HUB = tempfile.TemporaryDirectory()
HUB = ("HF_HUB_OFFLINE", "HF_HOME", "HF_ENDPOINT", "HF_HUB_CACHE", "HF_ASSETS_CACHE")
REAL_HUB = {name: os.environ.pop(name, None) for name in HUB}
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HOME": EMPTY_HUB.name, "HF_ENDPOINT": NOWHERE}
