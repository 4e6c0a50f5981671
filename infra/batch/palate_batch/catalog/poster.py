"""Render the catalog's taste map as an image with one dish per grid cell."""

import math
import textwrap
from io import BytesIO

import numpy as np
from anyascii import anyascii
from PIL import Image, ImageDraw, ImageOps

from palate.catalog.map_grid import assign_grid_cells
from palate.catalog.photos import get_thumbnail_key
from palate.catalog.snapshot import Catalog
from palate.common.arrays import Rows
from palate.models.dish import Dish
from palate.storage.blobs import BlobStore
from palate_batch.catalog.tsne import get_map_points
from palate_batch.progress import ProgressTracker

_CELL_PIXELS = 96
_DEFAULT_GRID_SIZE = 24


def build_poster_grid(catalog: Catalog, grid_size: int | None) -> Rows:
    """Assign dishes to a square grid. By default it has about two cells per dish, up to 24 x 24.

    The default keeps a small catalog's poster from being mostly empty.
    """
    dishes = catalog.dishes
    grid_size = grid_size or min(_DEFAULT_GRID_SIZE, math.ceil(math.sqrt(2 * len(dishes))))
    return assign_grid_cells(
        get_map_points(catalog), np.ones(len(dishes), bool), dishes.has_photo, grid_size
    )


def draw_poster(
    blob_store: BlobStore, catalog: Catalog, grid: Rows, track: ProgressTracker
) -> Image.Image:
    """Draw each dish of `grid` as its thumbnail, or as its title if it has no photo."""
    poster = Image.new("RGB", (_CELL_PIXELS * len(grid),) * 2, "white")
    cells = np.argwhere(grid >= 0).tolist()
    for row, column in track(cells, len(cells), "Cells"):
        tile = _render_tile(blob_store, catalog.dishes.get_dish(grid[row, column]))
        poster.paste(tile, (column * _CELL_PIXELS + 1, row * _CELL_PIXELS + 1))
    return poster


def _render_tile(blob_store: BlobStore, dish: Dish) -> Image.Image:
    tile_pixels = _CELL_PIXELS - 2
    if content := dish.photo and blob_store.read(get_thumbnail_key(dish.photo)):
        return ImageOps.fit(Image.open(BytesIO(content)), (tile_pixels, tile_pixels))
    tile = Image.new("RGB", (tile_pixels, tile_pixels), "linen")
    # Pillow's own font has few letters beyond ASCII.
    title = textwrap.fill(anyascii(dish.title), 15, max_lines=6, placeholder="...")
    ImageDraw.Draw(tile).text(
        (tile_pixels / 2, tile_pixels / 2), title, "black", anchor="mm", align="center"
    )
    return tile
