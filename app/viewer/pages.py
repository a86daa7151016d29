"""Serves the viewer, the API reference and their files. None of them holds data, so they need no key."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

_STATIC = Path(__file__).with_name("static")
_PAGE_HEADERS = {
    # The browser itself then refuses other hosts, and any script that a file's name might smuggle in.
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
}


class _Files(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        """Browsers must ask whether a file has changed, or an upgrade would mix old modules with new."""
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "no-cache"
        return response


def mount(app: FastAPI) -> None:
    """Add `/`, `/docs` and `/static` to an app that was made with `docs_url=None`."""

    @app.get("/", include_in_schema=False)
    async def viewer() -> FileResponse:
        return FileResponse(_STATIC / "index.html", headers=_PAGE_HEADERS)

    @app.get("/docs", include_in_schema=False)
    async def reference() -> FileResponse:
        return FileResponse(_STATIC / "docs.html", headers=_PAGE_HEADERS)

    app.mount("/static", _Files(directory=_STATIC), name="static")
