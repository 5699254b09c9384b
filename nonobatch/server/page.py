"""The page at `/` and its static files. They hold nothing of the user's, so they need no token."""

from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, FastAPI
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles

STATIC_PREFIX = "/static/"
# Scripts and styles come only from the static files, and no string can be assigned as markup.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)

_STATIC = Path(__file__).with_name("static")
_BOARD = Path(str(files("nonobatch") / "rendering" / "report" / "board.js"))

_router = APIRouter(include_in_schema=False)


def add_page(app: FastAPI) -> None:
    app.include_router(_router)
    app.mount(STATIC_PREFIX.rstrip("/"), StaticFiles(directory=_STATIC))


@_router.get("/")
async def page() -> FileResponse:
    return FileResponse(_STATIC / "index.html", headers={"Content-Security-Policy": POLICY})


@_router.get(f"{STATIC_PREFIX}board.js")
async def board() -> FileResponse:
    """The report draws its grids with the same file."""
    return FileResponse(_BOARD)
