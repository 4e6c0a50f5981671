"""Lays dishes out on a grid in which similar dishes are close together."""

import numpy as np

from palate.common.arrays import Floats, Mask, Rows


def assign_grid_cells(points: Floats, mask: Mask, has_photo: Mask, grid_size: int) -> Rows:
    """Return a square grid that holds the row of one dish per cell, or -1 for an empty cell.

    `points` are in the unit square, and `mask` selects the dishes to use. Each cell takes the dish
    nearest to its centre, preferring dishes with a photo.
    """
    rows = np.flatnonzero(mask)
    scaled = points[rows] * grid_size
    corners = np.minimum(scaled.astype(np.intp), grid_size - 1)
    costs = np.square(scaled - corners - 0.5).sum(axis=1) + ~has_photo[rows]
    order = np.argsort(costs, kind="stable")
    cells, first_indices = np.unique(
        (corners[:, 1] * grid_size + corners[:, 0])[order], return_index=True
    )
    grid = np.full(grid_size * grid_size, -1)
    grid[cells] = rows[order[first_indices]]
    return grid.reshape(grid_size, grid_size)
