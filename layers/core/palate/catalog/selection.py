"""Combines subsets of several dish tables. Each dish keeps the verdicts of its source."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from palate.catalog.calendar import ServingCalendar
from palate.catalog.dish_table import DishTable
from palate.catalog.terms import TermLookup
from palate.common.arrays import Column, Floats, Keys, Rows, find_indices
from palate.models.dish import Dish
from palate.models.nutrients import Nutrient


class DishSubset(NamedTuple):
    """Selected rows of one table."""

    dishes: DishTable
    # Sorted and distinct. The subsets of a composite table must not share a dish.
    rows: Rows


class CompositeDishTable(DishTable):
    """A `DishTable` view over subsets of other tables, sorted by dish key."""

    def __init__(
        self,
        subsets: Sequence[DishSubset],
        field_overrides: Mapping[int, Mapping[str, Any]] | None = None,
    ) -> None:
        """Combine `subsets`. `field_overrides` replaces fields, such as the price, by dish key."""
        self._subsets, self._field_overrides = subsets, field_overrides or {}
        self._order = np.argsort(np.concatenate([dishes.keys[rows] for dishes, rows in subsets]))
        self._starts = np.cumsum([0, *(len(rows) for _, rows in subsets)])
        present_nutrients = {nutrient for dishes, _ in subsets for nutrient in dishes.nutrients}
        super().__init__(
            cache(self._build_column),
            [nutrient for nutrient in Nutrient if nutrient in present_nutrients],
        )

    def get_reliable_amounts(self, nutrient: Nutrient) -> Floats:
        """Return the reliable amounts of `nutrient` from each dish's source table."""
        return self._merge_columns(lambda dishes: dishes.get_reliable_amounts(nutrient))

    @cached_property
    def terms(self) -> TermLookup:
        """A lookup that searches the index of every source table."""
        return _CompositeTermLookup(self._find_matching_rows)

    @cached_property
    def calendar(self) -> ServingCalendar:
        """The source tables' date ranges, mapped to this table's rows."""
        date_ranges = []
        for subset_index, (dishes, rows) in enumerate(self._subsets):
            indices, found = find_indices(rows, dishes.calendar.rows)
            date_ranges.append(
                [
                    self._to_composite_rows(subset_index, indices),
                    *np.array(dishes.calendar)[1:, found],
                ]
            )
        return ServingCalendar(*np.hstack(date_ranges))

    @cached_property
    def removed_dishes(self) -> tuple[Keys, Floats]:
        """The removed dishes of the catalog, the only source that has any."""
        return max(
            (dishes.removed_dishes for dishes, _ in self._subsets),
            key=lambda removed: len(removed[0]),
        )

    def get_dish(self, row: int) -> Dish:
        """Return the dish at `row` with its field overrides applied."""
        return (
            super().get_dish(row).model_copy(update=self._field_overrides.get(int(self.keys[row])))
        )

    def get_traits(self, rows: Rows) -> tuple[Rows, Keys, Floats]:
        """Return the traits of `rows` from their source tables, as `DishTable.get_traits` does."""
        subset_indices, traits = self._get_subset_indices(rows), []
        for subset_index, (dishes, subset_rows) in enumerate(self._subsets):
            indices = np.flatnonzero(subset_indices == subset_index)
            source_rows = subset_rows[self._order[rows[indices]] - self._starts[subset_index]]
            dish_indices, keys, weights = dishes.get_traits(source_rows)
            traits.append((indices[dish_indices], keys, weights))
        dish_indices, keys, weights = map(np.concatenate, zip(*traits, strict=True))
        return dish_indices, keys, weights

    def read_record(self, name: str, row: int) -> bytes:
        """Return the record at `row` from its source table."""
        subset_index = int(self._get_subset_indices(row))
        dishes, rows = self._subsets[subset_index]
        return dishes.read_record(name, rows[self._order[row] - self._starts[subset_index]])

    def _build_column(self, name: str) -> Column:
        if name == "vectors":
            return np.concatenate([table.vectors[rows] for table, rows in self._subsets])[
                self._order
            ]
        return self._merge_columns(lambda dishes: dishes.get_column(name))

    def _merge_columns(self, get_column: Callable[[DishTable], Column]) -> Column:
        columns = [get_column(dishes)[..., rows] for dishes, rows in self._subsets]
        return np.concatenate(columns, axis=-1)[..., self._order]

    def _get_subset_indices(self, rows: Any) -> Any:
        """Return the index of the subset that contains each of `rows`."""
        return np.searchsorted(self._starts, self._order[rows], "right") - 1

    def _to_composite_rows(self, subset_index: int, indices: Rows) -> Rows:
        rows: Rows = np.argsort(self._order)[self._starts[subset_index] + indices]
        return rows

    def _find_matching_rows(self, find: Callable[[TermLookup], Rows | None]) -> Rows | None:
        matches = []
        for subset_index, (dishes, rows) in enumerate(self._subsets):
            if (source_rows := find(dishes.terms)) is None:
                return None
            matches.append(
                self._to_composite_rows(subset_index, find_indices(rows, source_rows)[0])
            )
        return np.concatenate(matches)


class _CompositeTermLookup(NamedTuple):
    """A `TermLookup` that delegates to the source tables of a `CompositeDishTable`."""

    find_matching_rows: Callable[[Callable[[TermLookup], Rows | None]], Any]

    def find_rows_by_food(self, name: str) -> Rows | None:
        rows: Rows | None = self.find_matching_rows(lambda terms: terms.find_rows_by_food(name))
        return rows

    def find_rows_by_word(self, word: str) -> Rows:
        return np.asarray(self.find_matching_rows(lambda terms: terms.find_rows_by_word(word)))

    def find_rows_by_tag(self, tag: str) -> Rows:
        return np.asarray(self.find_matching_rows(lambda terms: terms.find_rows_by_tag(tag)))
