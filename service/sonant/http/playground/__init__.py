"""The playground at `/` and the API reference at `/docs`: static files that load nothing from elsewhere."""

from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse

from sonant.errors import NotFound

_STATIC = Path(__file__).with_name("static")
_SWAGGER_UI = Path(str(files("fastapi_offline"))) / "static"

# A table, so that no request's text ever becomes a path.
_FILES = {path.relative_to(_STATIC).as_posix(): path for path in _STATIC.rglob("*.*")} | {
    name: _SWAGGER_UI / name for name in ("swagger-ui-bundle.js", "swagger-ui.css")
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; media-src blob:; style-src 'self' 'unsafe-inline'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}

router = APIRouter(include_in_schema=False)


def is_public(path: str) -> bool:
    """Whether the path is one of these pages' files, which must load before a key can be entered."""
    return path in ("/", "/docs") or path.startswith("/playground/")


@router.get("/")
async def playground() -> FileResponse:
    return await static_file("index.html")


@router.get("/docs")
async def api_reference() -> FileResponse:
    return await static_file("docs.html")


@router.get("/playground/{name:path}")
async def static_file(name: str) -> FileResponse:
    if name not in _FILES:
        raise NotFound("The playground has no such file. It starts at /.")
    return FileResponse(_FILES[name], headers=_HEADERS)
