"""Public routes: the pages, static files, images, the OpenAPI document and the health check.

Serving a page must import neither numpy nor the recommender, so the routes that need the core
import it themselves.
"""

import re
from functools import partial
from pathlib import Path

from aws_lambda_powertools.event_handler import Response

from palate.common.errors import NotFoundError
from palate_functions.http.base_resolver import PublicResolver
from palate_functions.http.pages import IMMUTABLE_CACHE_CONTROL, serve_page, serve_static_file
from palate_functions.schemas.health import HealthResponse

handler = PublicResolver()

_PACKAGE_DIRECTORY = Path(__file__).parent
_register_text_route = partial(
    handler.get, include_in_schema=False, enable_validation=False, compress=True
)


@handler.get("/v1/health", summary="Whether Palate is up, and which catalog it serves")
def get_health() -> HealthResponse:
    """Verify the published snapshots, and report what is served."""
    from palate.services.health import check_health

    return HealthResponse(status="ok", **check_health(handler.app_context)._asdict())


@_register_text_route("/v1/openapi.json")
def get_openapi() -> Response[str]:
    """Return the committed OpenAPI document."""
    return Response(
        200, "application/json", (_PACKAGE_DIRECTORY / "openapi.json").read_text("utf-8")
    )


@handler.get("/v1/photos/<name>", include_in_schema=False, enable_validation=False)
def get_photo(name: str) -> Response[bytes]:
    """Return the thumbnail whose `name` is a content hash followed by `.webp`."""
    from palate.catalog.photos import get_thumbnail_key

    match = re.fullmatch(r"([0-9a-f]{32})\.webp", name)
    photo = match and handler.app_context.files.read(get_thumbnail_key(match[1]))
    if not photo:
        raise NotFoundError("There is no such photo.")
    return Response(200, "image/webp", photo, {"Cache-Control": IMMUTABLE_CACHE_CONTROL})


@handler.get("/v1/cards/<name>", include_in_schema=False, enable_validation=False)
def get_placeholder(name: str) -> Response[str]:
    """Render the placeholder whose `name` is its code followed by `.svg`."""
    from palate.placeholders import render_placeholder

    svg = render_placeholder(name.removesuffix(".svg"))
    return Response(200, "image/svg+xml", svg, {"Cache-Control": "public, max-age=86400"})


@_register_text_route("/")
def get_diner_page() -> Response[str]:
    """Serve the diner's page."""
    return serve_page("diner")


@_register_text_route("/dietitian")
def get_dietitian_page() -> Response[str]:
    """Serve the dietitian's page."""
    return serve_page("dietitian")


@_register_text_route("/operator")
def get_operator_page() -> Response[str]:
    """Serve the operator's console."""
    return serve_page("operator")


@_register_text_route("/reference")
def get_reference_page() -> Response[str]:
    """Serve the API reference."""
    return serve_page("reference")


@_register_text_route("/static/<version>/<folder>/<name>")
def get_static_file(version: str, folder: str, name: str) -> Response[str]:
    """Serve a script, stylesheet or icon of a page."""
    return serve_static_file(version, f"{folder}/{name}")
