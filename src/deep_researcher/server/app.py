"""The HTTP app: its routes, limits and errors."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from deep_researcher import environment, health
from deep_researcher.chat import images
from deep_researcher.errors import ConflictError, DamagedError, NotFoundError, SettingsError
from deep_researcher.llm import installed
from deep_researcher.nodes.run import Setup
from deep_researcher.server import chat, page, research
from deep_researcher.server.guard import Guard, has_token
from deep_researcher.server.service import Service, Shared

STATIC = Path(__file__).parent / "static"
STATUSES: dict[type[Exception], int] = {NotFoundError: 404, ConflictError: 409, DamagedError: 409}
router = APIRouter()


@router.get("/api/health", tags=["set-up"])
async def check_health(request: Request, shared: Shared) -> dict[str, Any]:
    """200 whenever the app is up. Where a token is needed, the parts are shown only with it."""
    parts = await health.parts(shared.settings)
    status = "degraded" if any(part["status"] == "failed" for part in parts.values()) else "ok"
    trusted = has_token(request.headers, shared.settings.secret("api_token"))
    return {"status": status, "parts": parts if trusted else {}}


@router.get("/api/models", tags=["set-up"])
async def list_models(shared: Shared) -> dict[str, list[installed.Installed]]:
    """Choose one for a run with `local_llm`, as `provider:name`."""
    return {"models": await installed.models(shared.settings)}


@router.get("/", include_in_schema=False)
def index() -> FileResponse:
    return FileResponse(STATIC / "index.html")


@router.get("/static/report.css", include_in_schema=False)
def report_style() -> FileResponse:
    return FileResponse(STATIC.parent.parent / "report/report.css")


async def explain(request: Request, error: Exception) -> JSONResponse:
    """Every error is one text under `detail`. The input is not sent back: it may be huge."""
    status, detail = STATUSES.get(type(error), 422), str(error)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        detail = f"{'.'.join(map(str, first['loc']))[:100]}: {first['msg']}."
    elif isinstance(error, OSError):
        status, detail = 507, f"{error.strerror}. Check the disk and DEEP_RESEARCHER_HOME."
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status)


def create_app(checkout: Path) -> FastAPI:
    settings = environment.load(checkout)
    app = FastAPIOffline(title="Deep Researcher", redoc_url=None)
    app.state.service = Service(Setup(checkout=checkout), settings)
    token = [Depends(HTTPBearer(auto_error=False))]  # for the docs: the guard checks it
    for routes in (router, chat.router, research.router, page.router):
        app.include_router(routes, dependencies=token)
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (SettingsError, RequestValidationError, OSError):
        app.add_exception_handler(kind, explain)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=images.MAX_BYTES + 100_000)
    app.add_middleware(Guard, token=settings.secret("api_token"))
    return app
