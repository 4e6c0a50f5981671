"""Serve the pages and their static files, with cache and security headers."""

import hashlib
from functools import cache
from pathlib import Path

from aws_lambda_powertools.event_handler import Response

from palate.common.errors import NotFoundError

IMMUTABLE_CACHE_CONTROL = "public, max-age=31536000, immutable"

_STATIC_DIRECTORY = Path(__file__).parents[1] / "static"
_MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
# `blob:` allows the preview of a photo before its upload.
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; object-src 'none'",
    "Referrer-Policy": "no-referrer",
}


def serve_page(page_name: str) -> Response[str]:
    """Return a page's HTML, with versioned static URLs that can be cached indefinitely."""
    text = _load_static_files()[f"{page_name}/index.html"].replace(
        '"/static/', f'"/static/{_compute_static_version()}/'
    )
    return _build_response(".html", text, "public, max-age=0, s-maxage=60")


def serve_static_file(version: str, path: str) -> Response[str]:
    """Return the static file at `path`. It is cacheable only if `version` is current."""
    if path not in _load_static_files():
        raise NotFoundError("There is no such file.")
    # A page from before an upgrade gets the current file, which must not be cached at the old URL.
    cache_control = IMMUTABLE_CACHE_CONTROL if version == _compute_static_version() else "no-store"
    return _build_response(Path(path).suffix, _load_static_files()[path], cache_control)


def _build_response(suffix: str, text: str, cache_control: str) -> Response[str]:
    headers = _SECURITY_HEADERS | {"Cache-Control": cache_control, "Vary": "Accept-Encoding"}
    return Response(200, _MEDIA_TYPES[suffix], text, headers)


@cache
def _load_static_files() -> dict[str, str]:
    paths = sorted(path for path in _STATIC_DIRECTORY.glob("*/*") if path.suffix in _MEDIA_TYPES)
    return {
        path.relative_to(_STATIC_DIRECTORY).as_posix(): path.read_text("utf-8") for path in paths
    }


@cache
def _compute_static_version() -> str:
    return hashlib.sha256(repr(_load_static_files()).encode()).hexdigest()[:12]
