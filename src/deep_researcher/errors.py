"""Failures that a user can act on. Each message names the cause and the fix."""


class ResearchError(Exception):
    """Research could not be done."""


class SettingsError(ResearchError):
    """The topic or a setting is wrong, so trying again unchanged will not help."""


class UnreadableError(ResearchError):
    """One page or file could not be read. The run goes on without it."""


class SearchError(ResearchError):
    """One search failed."""


class ThrottledError(SearchError):
    """The engine asks us to slow down, or has a passing fault. Either way, it is tried again."""

    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds


class RefusedError(SearchError):
    """The engine will refuse every search until its key or set-up changes."""


class UnavailableError(ResearchError):
    """The model hub does not have, or will not give, a model."""


class ModelError(ResearchError):
    """The chat model failed, and trying again at once did not help."""


class NotFoundError(SettingsError):
    """No saved run has that id."""


class ConflictError(SettingsError):
    """What is stored does not allow it: a run is still running, say, or its format is newer."""


class DamagedError(ConflictError):
    """A stored file can't be read."""


def describe(error: Exception) -> str:
    known = isinstance(error, ResearchError)
    return str(error) if known else f"{error!r}. Run again with --verbose to see where."
