"""What Aegra serves. Both are in one file because Aegra lets everyone in when it can't load
`auth`, but refuses to start when it can't load `graph`.
"""

import os
import secrets

from langgraph_sdk import Auth

from deep_researcher import graph

__all__ = ["auth", "graph"]

SHORTEST_TOKEN = 16


def users() -> dict[str, str]:
    pairs = [entry.partition("=") for entry in os.environ.get("TEAM_TOKENS", "").split(",")]
    found = {token.strip(): name.strip() for name, _, token in pairs}
    if len(found) < len(pairs) or min(map(len, found)) < SHORTEST_TOKEN or not all(found.values()):
        raise ValueError(
            "Set TEAM_TOKENS to name=token,name=token, "
            f"each token different and of {SHORTEST_TOKEN} characters or more."
        )
    return found


USERS = users()
auth = Auth()


@auth.authenticate
async def authenticate(headers: dict[str, str]) -> dict[str, str]:
    """Aegra shows each identity only its own threads and runs."""
    sent = headers.get("x-api-key") or headers.get("authorization", "").partition(" ")[2]
    for token, name in USERS.items():
        if secrets.compare_digest(sent.encode(), token.encode()):
            return {"identity": name}
    raise Auth.exceptions.HTTPException(401, "Send your token from TEAM_TOKENS as the API key.")
