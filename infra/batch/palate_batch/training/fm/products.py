"""Average samples of a factor product. The factors themselves rotate, so their mean is zero."""

import numpy as np

from palate.common.arrays import Floats


class LowRankMeanProduct:
    """The mean of `left @ right.T` over draws, kept as two thin matrices."""

    def __init__(self, rank: int) -> None:
        self._rank = rank
        self._draws: list[tuple[Floats, Floats]] = []
        self._draw_count = 0

    def add(self, left: Floats, right: Floats | None = None) -> None:
        """Add a sample of `left @ right.T`. `right` defaults to `left`."""
        self._draws.append((left, left if right is None else right))
        self._draw_count += 1
        if sum(left.shape[1] for left, _ in self._draws) > 3 * self._rank:
            self._draws = [self._truncate_rank()]

    def compute_factors(self, row_count: int) -> tuple[Floats, Floats]:
        """Return the two factors of the mean; without samples, `row_count` rows of rank 0."""
        if not self._draws:
            return np.empty((row_count, 0), np.float32), np.empty((0, 0), np.float32)
        left, right = self._truncate_rank()
        return left * self._draw_count**-0.5, right * self._draw_count**-0.5

    def _truncate_rank(self) -> tuple[Floats, Floats]:
        left = np.hstack([left for left, _ in self._draws])
        if all(left is right for left, right in self._draws):
            left = left @ self._compute_principal_axes(left)
            return left, left
        right, triangular = np.linalg.qr(np.hstack([right for _, right in self._draws]))
        left = left @ triangular.T
        directions = self._compute_principal_axes(left)
        return left @ directions, right @ directions

    def _compute_principal_axes(self, matrix: Floats) -> Floats:
        return np.linalg.eigh(matrix.T @ matrix).eigenvectors[:, -self._rank :]
