"""The names that settings choose among. Apart from them, so that `--help` imports nothing slow."""

PROVIDERS = (
    "ollama",
    "embedded",
    "openai",
    "openrouter",
    "gemini",
    "anthropic",
    "lmstudio",
    "llamacpp",
    "vllm",
    "ramalama",
)
WEB_ENGINES = ("duckduckgo", "tavily", "searxng", "brave", "wikipedia")
PAPER_ENGINES = ("arxiv", "pubmed", "crossref", "openalex")
ENGINES = (*WEB_ENGINES, *PAPER_ENGINES, "papers", "docs", "mcp")
DEPTHS = ("quick", "standard", "deep")
STYLES = ("numeric", "apa", "mla", "chicago")
FORMATS = (".md", ".html", ".json", ".docx", ".bib", ".ris")
