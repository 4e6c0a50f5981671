"""A set of dishes as column arrays: the recommender's input, from a catalog or a menu."""

from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from pydantic import TypeAdapter

from palate.catalog.calendar import ServingCalendar
from palate.catalog.terms import TermIndex, TermLookup
from palate.common.arrays import Column, Floats, Keys, Mask, Rows, expand_spans, find_indices
from palate.common.errors import NotFoundError
from palate.common.text import compute_hash64
from palate.models.dish import Course, Dish
from palate.models.nutrients import LABEL_NUTRIENTS, Nutrient
from palate.models.verdicts import Allergen, AllergenVerdict, Diet, DietVerdict

# Columns encode a verdict or a course as its index in one of these tuples.
COURSES = tuple(Course)
ALLERGEN_VERDICTS = tuple(AllergenVerdict)
DIET_VERDICTS = tuple(DietVerdict)
# A trait's key is a hash whose remainder modulo this value is its `TraitKind`.
TRAIT_KIND_MODULUS = 8


class TraitKind(IntEnum):
    """The type of a dish attribute that the collaborative model uses as a feature."""

    INGREDIENT = 0
    CUISINE = 1
    DIET = 2
    TAG = 3
    TITLE_WORD = 4
    COURSE = 5


@lru_cache(maxsize=65_536)
def compute_trait_key(kind: TraitKind, name: str) -> int:
    """Return the 64-bit key of a trait, which also encodes `kind`."""
    return compute_hash64(name) // TRAIT_KIND_MODULUS * TRAIT_KIND_MODULUS + kind


def compute_dish_key(dish_id: str) -> int:
    """Return the 64-bit key that identifies a dish in answers and models across catalogs."""
    return compute_hash64(f"catalog\0{dish_id}")


class DishEvidence(NamedTuple):
    """The evidence for a dish's verdicts and derived columns."""

    # The reasons for each verdict, by allergen or diet name.
    because: dict[str, tuple[str, ...]]
    conflicts: tuple[str, ...]
    implausible: dict[Nutrient, str]
    # The foods that the ingredient lines name, and the name used for each where it is accurate.
    foods: tuple[str, ...] = ()
    names: dict[str, str] = {}


_EVIDENCE_ADAPTER = TypeAdapter(DishEvidence)


class DishTable:
    """Lazily loaded columns of dishes, sorted by hashed key, so any prefix is a random sample."""

    def __init__(
        self,
        column: Callable[[str], Column],
        nutrients: Sequence[Nutrient],
        read_span: Callable[[str, int, int], bytes] | None = None,
    ) -> None:
        """Create a table over a column source.

        Args:
            column: Returns a column by name. It is called only when the column is needed.
            nutrients: The nutrients for which any dish has a value.
            read_span: Returns a slice of a byte column more cheaply than `column` does.
        """
        self.get_column = column
        self.nutrients = tuple(nutrients)
        self._read_span = read_span

    def __len__(self) -> int:
        return len(self.keys)

    def __iter__(self) -> Iterator[Dish]:
        return map(self.get_dish, self.source_order)

    @property
    def source_order(self) -> Rows:
        """The rows in the order of the source file."""
        return np.argsort(self.get_column("dishes_spans")[:, 0])

    @property
    def keys(self) -> Keys:
        """The sorted dish keys."""
        return self.get_column("keys")

    @property
    def vectors(self) -> Floats:
        """The unit-length taste vectors."""
        return self.get_column("vectors")

    @property
    def has_photo(self) -> Mask:
        """A mask of the dishes that have a photo."""
        return self.get_column("has_photo")

    @property
    def fully_read(self) -> Mask:
        """A mask of the dishes whose ingredients are all known."""
        return self.get_column("fully_read")

    @property
    def unmeasured_salt(self) -> Mask:
        """A mask of the dishes that list salt without an amount."""
        return self.get_column("unmeasured_salt")

    @cached_property
    def percentiles(self) -> dict[Nutrient, Floats]:
        """Each plausible amount's percentile (0 to 1) within the dish's course, or else NaN."""
        return dict(zip(LABEL_NUTRIENTS, self.get_column("percentiles"), strict=True))

    @cached_property
    def terms(self) -> TermLookup:
        """The inverted index of foods, words and tags."""
        return TermIndex.from_columns(self.get_column)

    @cached_property
    def calendar(self) -> ServingCalendar:
        """The dates on which the dishes are served."""
        return ServingCalendar(
            *self._get_optional_column(
                "calendar", np.empty((len(ServingCalendar._fields), 0), np.int32)
            )
        )

    @cached_property
    def prices(self) -> Floats:
        """The prices, with NaN where unknown."""
        return self._get_optional_column("prices", np.full(len(self), np.nan))

    @cached_property
    def minutes(self) -> Floats:
        """The cooking times in minutes, with NaN where unknown."""
        return self._get_optional_column("minutes", np.full(len(self), np.nan))

    def get_reliable_amounts(self, nutrient: Nutrient) -> Floats:
        """Return per-serving amounts that are reliable enough for a medical limit, or else NaN."""
        if nutrient not in self.nutrients:
            return np.full(len(self), np.nan)
        amounts: Floats = self.get_column("firm_amounts")[self.nutrients.index(nutrient)]
        return amounts

    def get_course(self, row: int) -> Course:
        """Return the course of the dish at `row`."""
        return COURSES[int(self.get_column("courses")[row])]

    def get_course_mask(self, *courses: Course) -> Mask:
        """Return a mask of the dishes in any of `courses`."""
        return _match_codes(self.get_column("courses"), COURSES, courses)

    def get_tag_mask(self, tag: str) -> Mask:
        """Return a mask of the dishes that have `tag`."""
        mask = np.zeros(len(self), bool)
        mask[self.terms.find_rows_by_tag(tag)] = True
        return mask

    def get_word_mask(self, words: Sequence[str]) -> Mask:
        """Return a mask of the dishes whose text contains all of `words`."""
        matches = np.zeros(len(self), np.uint8)
        for word in set(words):
            matches[self.terms.find_rows_by_word(word)] += 1
        mask: Mask = matches == len(set(words))
        return mask

    def get_allergen_verdict(self, allergen: Allergen, row: int) -> AllergenVerdict:
        """Return the verdict on `allergen` for the dish at `row`."""
        return ALLERGEN_VERDICTS[int(self._get_verdict_codes(allergen)[row])]

    def get_diet_verdict(self, diet: Diet, row: int) -> DietVerdict:
        """Return the verdict on `diet` for the dish at `row`."""
        return DIET_VERDICTS[int(self._get_verdict_codes(diet)[row])]

    def get_allergen_free_mask(self, allergen: Allergen) -> Mask:
        """Return a mask of the dishes whose verdict on `allergen` is `NOT_FOUND`."""
        return _match_codes(
            self._get_verdict_codes(allergen), ALLERGEN_VERDICTS, [AllergenVerdict.NOT_FOUND]
        )

    @property
    def allergens_known(self) -> Mask:
        """A mask of the dishes that have no `UNKNOWN` allergen verdict."""
        verdicts = self.get_column("verdicts")[: len(Allergen)]
        known: Mask = (verdicts != ALLERGEN_VERDICTS.index(AllergenVerdict.UNKNOWN)).all(axis=0)
        return known

    def get_diet_verdict_mask(self, diet: Diet, verdicts: Sequence[DietVerdict]) -> Mask:
        """Return a mask of the dishes whose verdict on `diet` is one of `verdicts`."""
        return _match_codes(self._get_verdict_codes(diet), DIET_VERDICTS, verdicts)

    def find_rows(self, keys: Sequence[int] | Keys) -> tuple[Rows, Mask]:
        """Return the rows of the `keys` that are in the table, and a mask of those keys."""
        return find_indices(self.keys, np.asarray(keys, np.uint64))

    def get_key_mask(self, keys: Sequence[int] | Keys) -> Mask:
        """Return a mask of the dishes whose key is in `keys`."""
        mask = np.zeros(len(self), bool)
        mask[self.find_rows(keys)[0]] = True
        return mask

    @cached_property
    def removed_dishes(self) -> tuple[Keys, Floats]:
        """The sorted keys and the vectors of some dishes that were removed from the catalog."""
        keys = self._get_optional_column("departed_keys", self.keys[:0])
        return keys, self.get_column("departed_vectors") if len(keys) else self.vectors[:0]

    def get_vectors(self, keys: Sequence[int] | Keys) -> tuple[Floats, Mask]:
        """Return a vector per key, and a mask of the keys that were found.

        Removed dishes are included; an unknown key gets a zero vector.
        """
        vectors = np.zeros((len(keys), self.vectors.shape[1]), np.float32)
        rows, found = self.find_rows(keys)
        vectors[found] = self.vectors[rows]
        if not found.all():
            rows, is_removed = find_indices(self.removed_dishes[0], np.asarray(keys, np.uint64))
            vectors[is_removed] = self.removed_dishes[1][rows]
            found |= is_removed
        return vectors, found

    def find_row(self, key: int) -> int | None:
        """Return the row of the dish with `key`, or None."""
        return next(map(int, self.find_rows([key])[0]), None)

    def require_row(self, dish_id: str) -> int:
        """Return the row of `dish_id`, or raise `NotFoundError`."""
        row = self.find_row(compute_dish_key(dish_id))
        if row is None:
            raise NotFoundError(f"The catalog has no dish with the id {dish_id!r}.")
        return row

    def get_dish(self, row: int) -> Dish:
        """Deserialize the dish at `row`."""
        return Dish.model_validate_json(self.read_record("dishes", row))

    def get_evidence(self, row: int) -> DishEvidence:
        """Deserialize the evidence of the dish at `row`."""
        return _EVIDENCE_ADAPTER.validate_json(self.read_record("evidence", row))

    def get_traits(self, rows: Rows) -> tuple[Rows, Keys, Floats]:
        """Return, for each trait of these dishes, its dish's index in `rows`, key and weight.

        A dish's weights have unit norm per trait kind, so a dozen ingredients together weigh as
        much as one cuisine.
        """
        dish_indices, trait_indices = expand_spans(*self.get_column("traits_spans")[rows].T // 8)
        keys = self.get_column("traits").view(np.uint64)[trait_indices]
        group_ids = dish_indices * TRAIT_KIND_MODULUS + (keys % TRAIT_KIND_MODULUS).astype(np.intp)
        return dish_indices, keys, np.bincount(group_ids)[group_ids] ** -0.5

    def _get_optional_column(self, name: str, default: Column) -> Column:
        """Return a column, or `default` if the snapshot predates it and has not been rebuilt."""
        try:
            return self.get_column(name)
        except NotFoundError:
            return default

    def _get_verdict_codes(self, subject: Allergen | Diet) -> Column:
        verdicts: Column = self.get_column("verdicts")[VERDICT_SUBJECTS.index(subject)]
        return verdicts

    def read_record(self, name: str, row: int) -> bytes:
        """Return the bytes of the record at `row` in the variable-length column `name`."""
        start, end = self.get_column(f"{name}_spans")[row].tolist()
        if self._read_span:
            return self._read_span(name, start, end)
        return self.get_column(name)[start:end].tobytes()


# The rows of the `verdicts` column.
VERDICT_SUBJECTS: tuple[Allergen | Diet, ...] = (*Allergen, *Diet)


def _match_codes(codes: Column, values: Sequence[str], accepted_values: Sequence[str]) -> Mask:
    mask = np.zeros(len(codes), bool)
    for value in accepted_values:
        mask |= codes == values.index(value)
    return mask
