"""Generates SVG placeholder images for dishes that have no photo.

A dish is reduced to a short code, and the image depends only on that code, so it can be served
without the catalog and cached by URL. Read `spec` first for the code's format; `selection` computes
it from a dish, and `rendering` draws it.
"""

from palate.placeholders.rendering import render_placeholder
from palate.placeholders.selection import build_placeholder_code

__all__ = ["build_placeholder_code", "render_placeholder"]
