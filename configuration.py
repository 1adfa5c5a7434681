"""Settings for runs in this folder. Options, the environment and .env all win over them.

This file is read as data and never run, so give plain values. docs/settings.md lists every
setting. Keys, addresses and paths belong in .env.
"""

# None: a model of your running Ollama, else the embedded one. For example: "deepseek-r1:1.5b"
local_llm = None

# None: the engine that you configured, else DuckDuckGo. For example: "searxng,papers"
search_api = None

# "quick", "standard" or "deep": up to 1, 3 or 10 loops, unless you give a number below.
research_depth = "standard"
max_web_research_loops = None

min_confidence = 8

# What `python main.py` researches when it is given no topic.
example_topic = "How does write-ahead logging work in SQLite?"
