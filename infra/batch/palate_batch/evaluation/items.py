"""Read dish features from a table with a row per dish, for evaluation without a catalog."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy import sparse

from palate.common.errors import InvalidInputError
from palate_batch.importers import ReadOptions
from palate_batch.importers.files import SourceFile
from palate_batch.importers.tables import read_tables
from palate_batch.importers.values.cells import is_blank, split_items, tokenize_words
from palate_batch.importers.values.numbers import (
    NUMBER_PATTERN,
    CellParseError,
    FileConventions,
    normalize_numeric_text,
    parse_number_candidates,
)
from palate_batch.ratings.roles import infer_column_roles, normalize_column_name
from palate_batch.training.traits import select_frequent_traits

_TITLE_COLUMNS = ("title", "name")
_IGNORED_COLUMNS = ("image", "photo", "url", "description", "directions")
_NUMERIC_CELL_PATTERN = re.compile(rf"(-)?\W?\s*({NUMBER_PATTERN})\s*\D{{0,7}}")
# A column is numeric if this fraction of its cells are. The other cells count as missing.
_MIN_NUMERIC_FRACTION = 0.8
# Real data has extreme outliers, so standardised values are clipped.
_MAX_Z_SCORE = 2


def read_item_features(
    path: Path, dish_ids: Sequence[str], encoding: str
) -> dict[str, sparse.csr_array]:
    """Return a feature group for each column, with a row for each of `dish_ids`."""
    table = next(
        read_tables(SourceFile.from_path(path), encoding, lambda row: _find_id_column(row) >= 0),
        None,
    )
    if table is None or (id_column := _find_id_column(table.header.get_texts())) < 0:
        raise InvalidInputError(
            f"{path.name} must be a table with a column named id, item or dish."
        )
    rows = {}
    for row in table.rows:
        if row.error_message:
            raise InvalidInputError(f"{table.label}, row {row.number}: {row.error_message}")
        texts = row.get_texts()
        rows[texts[id_column]] = texts
    if rows.keys().isdisjoint(dish_ids):
        raise InvalidInputError(
            f"No id in {path.name} is that of a rated dish, such as {dish_ids[0]!r}."
        )
    groups = {
        name: _encode_column(
            name, [rows[dish_id][column] if dish_id in rows else "" for dish_id in dish_ids]
        )
        for column, name in enumerate(map(normalize_column_name, table.header.get_texts()))
        if column != id_column and name not in _IGNORED_COLUMNS
    }
    return {name: group for name, group in groups.items() if group.nnz}


def _find_id_column(header: list[str]) -> int:
    names, roles = list(map(normalize_column_name, header)), infer_column_roles(header, {})
    return names.index("id") if "id" in names else roles.index("dish") if "dish" in roles else -1


def _encode_column(name: str, cells: Sequence[str]) -> sparse.csr_array:
    matches = [_NUMERIC_CELL_PATTERN.fullmatch(normalize_numeric_text(cell)) for cell in cells]
    if sum(map(bool, matches)) < _MIN_NUMERIC_FRACTION * sum(not is_blank(cell) for cell in cells):
        split = tokenize_words if name in _TITLE_COLUMNS else split_items
        return _encode_multi_hot(
            [sorted({item.casefold() for item in split(cell)}) for cell in cells]
        )
    conventions, numbers = FileConventions(ReadOptions(), cells, ()), np.full(len(cells), np.nan)
    for row, match in enumerate(matches):
        if match:
            with suppress(CellParseError):
                numbers[row] = parse_number_candidates(match[2], conventions)[-1] * (
                    -1 if match[1] else 1
                )
    is_finite = np.isfinite(numbers)
    standardized = np.zeros((len(cells), 1), np.float32)
    if is_finite.any():
        standardized[is_finite, 0] = (numbers[is_finite] - numbers[is_finite].mean()) / (
            numbers[is_finite].std() or 1
        )
    return sparse.csr_array(standardized.clip(-_MAX_Z_SCORE, _MAX_Z_SCORE))


def _encode_multi_hot(sets: Sequence[Sequence[str]]) -> sparse.csr_array:
    sizes = np.array(list(map(len, sets)))
    _, columns = np.unique([item for items in sets for item in items], return_inverse=True)
    row_indices = np.repeat(np.arange(len(sets)), sizes)
    shape = len(sets), columns.max(initial=0) + 1
    matrix = sparse.csr_array(
        (sizes[row_indices] ** -0.5, (row_indices, columns)), shape, dtype=np.float32
    )
    return sparse.csr_array(matrix[:, select_frequent_traits(np.bincount(columns))])
