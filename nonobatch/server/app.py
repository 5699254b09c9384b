"""The application: its routes, its browser page, and what becomes of an error."""

from __future__ import annotations

from importlib.resources import files
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles

from nonobatch.causes import cause_of, with_parameter_names
from nonobatch.errors import NonobatchError
from nonobatch.server import schemas
from nonobatch.server.errors import BUG, status_of
from nonobatch.server.responses import error_response
from nonobatch.server.routes import cluster, collection, probes, puzzles, results, runs
from nonobatch.version import VERSION

ROUTERS = (puzzles.router, runs.router, results.router, collection.router, cluster.router, probes.router)

STATIC_PREFIX = "/static/"
# Scripts and styles come only from the static files, and no string can be assigned as markup.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)

_STATIC = Path(__file__).with_name("static")
_BOARD = Path(str(files("nonobatch") / "rendering" / "report" / "board.js"))
_CLIENT_LEFT = 499  # nginx's status for a client that has disconnected


def is_open(path: str) -> bool:
    """Whether the path needs no token. The page and its static files hold nothing of the user's."""
    return path in ("/healthz", "/") or path.startswith(STATIC_PREFIX)


def build_app() -> FastAPI:
    """It answers once `state.server` is a running `Server`."""
    app = _App(
        title="nonobatch",
        version=VERSION,
        docs_url=None,  # these two pages load scripts from the network
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        responses={status: {"model": schemas.Error, "description": "An error"} for status in ("4XX", "5XX")},
    )
    for router in ROUTERS:
        app.include_router(router)
    app.add_route("/", _page, include_in_schema=False)
    app.add_route(f"{STATIC_PREFIX}board.js", _board, include_in_schema=False)
    app.mount(STATIC_PREFIX.rstrip("/"), StaticFiles(directory=_STATIC))
    for kind in (NonobatchError, RequestValidationError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _explain)
    return app


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        schema = super().openapi()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}, {}]
        return schema


async def _page(_: Request) -> Response:
    return FileResponse(_STATIC / "index.html", headers={"Content-Security-Policy": POLICY})


async def _board(_: Request) -> Response:
    """The report draws its grids with the same file."""
    return FileResponse(_BOARD)


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, NonobatchError):
        message = request.app.state.server.data.without_path(with_parameter_names(cause := cause_of(error)))
        return error_response(status_of(error), message, cause=cause)
    if isinstance(error, RequestValidationError):
        return error_response(422, "; ".join(map(_in_words, error.errors())))
    if isinstance(error, HTTPException):
        message = f"{request.method} {request.url.path[:200]}: {error.detail.lower()}; see /openapi.json"
        return error_response(error.status_code, message, error.headers)
    if isinstance(error, ClientDisconnect):
        return Response(status_code=_CLIENT_LEFT)
    return error_response(500, BUG)


def _in_words(problem: dict[str, Any]) -> str:
    name = str(problem["loc"][-1])[:80]
    if problem["type"] == "missing":
        return f"{name} is required"
    if problem["type"] == "extra_forbidden":
        return f"{name!r} is not a parameter of this route"
    return f"{name} {problem['msg'].removeprefix('Input ').removeprefix('String ')}"
