"""Converts analyzed dishes into the columns that `DishTable` reads."""

from array import array
from collections.abc import Mapping, Sequence
from tempfile import TemporaryFile

import numpy as np
from pydantic_core import to_json

from palate.catalog.analysis import DishAnalysis
from palate.catalog.calendar import ServingCalendar, iter_date_ranges
from palate.catalog.dish_table import (
    ALLERGEN_VERDICTS,
    COURSES,
    DIET_VERDICTS,
    VERDICT_SUBJECTS,
    DishEvidence,
    compute_dish_key,
)
from palate.catalog.terms import TermIndexBuilder
from palate.catalog.traits import compute_trait_keys
from palate.common.arrays import Column, Columns, Floats, Rows
from palate.models.dish import Dish
from palate.models.nutrients import LABEL_NUTRIENTS, Nutrient
from palate.models.verdicts import Allergen, Diet
from palate.nutrition.goals import compute_percentiles

_ALLERGEN_CODES: dict[str, int] = {verdict: code for code, verdict in enumerate(ALLERGEN_VERDICTS)}
_DIET_CODES: dict[str, int] = {verdict: code for code, verdict in enumerate(DIET_VERDICTS)}
_FLAG_COLUMNS = ("has_photo", "fully_read", "unmeasured_salt")


class _RecordBuffer:
    """Concatenated byte records and their offsets, buffered on disk because they are large."""

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115 (closed by `iter_columns`)
        self._offsets = array("q", [0])

    def add(self, record: bytes) -> None:
        """Append `record`."""
        self._offsets.append(self._offsets[-1] + self._file.write(record))

    def iter_columns(self, name: str, order: Rows) -> Columns:
        """Yield the records' spans, permuted by `order`, and then the file of their bytes."""
        offsets = np.frombuffer(self._offsets, np.int64)
        yield f"{name}_spans", np.stack([offsets[:-1], offsets[1:]], axis=1)[order]
        with self._file:
            yield name, self._file


class ColumnBuilder:
    """Accumulates one analysis at a time, retaining only the data that the columns need."""

    def __init__(self, dishes: Sequence[Dish]) -> None:
        present_nutrients = {nutrient for dish in dishes for nutrient in dish.nutrition.amounts}
        self.nutrients = tuple(nutrient for nutrient in Nutrient if nutrient in present_nutrients)
        self._keys = np.array([compute_dish_key(dish.id) for dish in dishes], np.uint64)
        self._order = np.argsort(self._keys)
        self._rows = map(int, np.argsort(self._order))
        self._verdicts, self._courses, self._flags = bytearray(), bytearray(), bytearray()
        self._plausible_amounts, self._prices_and_minutes, self._calendar = (
            array("d"),
            array("d"),
            array("i"),
        )
        self._per_serving, self._estimated = bytearray(), bytearray()
        self._dishes, self._evidence, self._traits = (
            _RecordBuffer(),
            _RecordBuffer(),
            _RecordBuffer(),
        )
        self._terms = TermIndexBuilder()

    def add(self, analysis: DishAnalysis) -> None:
        """Add the next dish's analysis, in the order of the dishes passed to the constructor."""
        dish, assessment, nutrition = analysis.dish, analysis.assessment, analysis.dish.nutrition
        self._verdicts.extend(
            [_ALLERGEN_CODES[assessment.allergens[allergen].verdict] for allergen in Allergen]
        )
        self._verdicts.extend([_DIET_CODES[assessment.diets[diet].verdict] for diet in Diet])
        self._courses.append(COURSES.index(analysis.course))
        self._flags.extend((bool(dish.photo), assessment.fully_read, assessment.unmeasured_salt))
        # An incomplete total understates the amounts by an unknown margin, so discard it.
        amounts = {} if nutrition.quality == "incomplete" else nutrition.amounts
        self._plausible_amounts.extend(
            [
                np.nan if nutrient in analysis.implausible else amounts.get(nutrient, np.nan)
                for nutrient in self.nutrients
            ]
        )
        self._per_serving.append(nutrition.per == "serving")
        self._estimated.append(nutrition.quality == "estimated")
        because = {name: finding.because for name, finding in analysis.findings if finding.because}
        foods = tuple(sorted(assessment.listed_foods))
        evidence = DishEvidence(
            because, assessment.conflicts, analysis.implausible, foods, dict(assessment.names)
        )
        self._evidence.add(to_json(evidence))
        self._dishes.add(to_json(dish, exclude_none=True) + b"\n")
        self._traits.add(array("Q", compute_trait_keys(analysis)).tobytes())
        self._prices_and_minutes.extend(
            np.nan if value is None else value for value in (dish.price, dish.minutes)
        )
        row = next(self._rows)
        self._terms.add(row, dish, assessment.foods)
        self._calendar.extend(
            number for date_range in iter_date_ranges(dish) for number in (row, *date_range)
        )

    def build_columns(
        self, vectors: Floats, foods_by_name: Mapping[str, frozenset[str]]
    ) -> Columns:
        """Yield the name and data of each column, with rows sorted by dish key.

        Args:
            vectors: The taste vectors, in the order in which the dishes were added.
            foods_by_name: The foods that each name in an `avoid` restriction matches.
        """
        keys, order = self._keys, self._order

        def to_matrix(values: "bytearray | array[float]", dtype: type, width: int) -> Column:
            by_dish: Column = np.frombuffer(values, dtype).reshape(len(keys), width)
            return np.ascontiguousarray(by_dish[order].T)

        (courses,) = to_matrix(self._courses, np.uint8, 1)
        (per_serving,) = to_matrix(self._per_serving, np.bool_, 1)
        (estimated,) = to_matrix(self._estimated, np.bool_, 1)
        plausible_amounts = to_matrix(self._plausible_amounts, np.float64, len(self.nutrients))
        prices, minutes = to_matrix(self._prices_and_minutes, np.float64, 2)
        date_ranges = np.frombuffer(self._calendar, np.int32).reshape(
            -1, len(ServingCalendar._fields)
        )
        yield from {
            "keys": keys[order],
            "vectors": vectors[order],
            "courses": courses,
            "prices": prices,
            "minutes": minutes,
            "calendar": np.ascontiguousarray(date_ranges.T),
            "verdicts": to_matrix(self._verdicts, np.uint8, len(VERDICT_SUBJECTS)),
            "firm_amounts": np.where(per_serving & ~estimated, plausible_amounts, np.nan),
            "percentiles": self._compute_group_percentiles(
                plausible_amounts, courses * 2 + per_serving
            ),
            **dict(
                zip(
                    _FLAG_COLUMNS, to_matrix(self._flags, np.bool_, len(_FLAG_COLUMNS)), strict=True
                )
            ),
        }.items()
        for name, column in self._terms.build_index(foods_by_name)._asdict().items():
            yield f"term_{name}", column
        yield from self._dishes.iter_columns("dishes", order)
        yield from self._evidence.iter_columns("evidence", order)
        yield from self._traits.iter_columns("traits", order)

    def _compute_group_percentiles(self, plausible_amounts: Floats, groups: Column) -> Floats:
        """Compute percentiles within `groups`, each of one course and one nutrition basis."""
        percentiles = np.full((len(LABEL_NUTRIENTS), len(groups)), np.nan, np.float32)
        for nutrient, amounts in zip(self.nutrients, plausible_amounts, strict=True):
            if nutrient in LABEL_NUTRIENTS:
                for group in np.unique(groups):
                    members = groups == group
                    group_percentiles = compute_percentiles(amounts[members])
                    percentiles[LABEL_NUTRIENTS.index(nutrient), members] = group_percentiles
        return percentiles
