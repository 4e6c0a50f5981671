"""A stored menu: its listings, and its own dishes as `DishTable` columns."""

import base64
import zlib
from collections.abc import Iterable, Mapping
from functools import cache, cached_property, lru_cache
from itertools import compress
from math import prod
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from palate.catalog.dish_table import DishTable, compute_dish_key
from palate.catalog.menu_vectors import encode_menu_dishes
from palate.catalog.snapshot import Catalog
from palate.catalog.taste_encoder import TermBags
from palate.catalog.terms import TermIndex, TermLookup
from palate.common.arrays import Column, Floats, Rows
from palate.common.base_models import FrozenModel, StoredModel
from palate.common.errors import NotFoundError
from palate.common.text import compute_hash64
from palate.models.nutrients import Nutrient
from palate.venues.listing import Listing

if TYPE_CHECKING:
    from palate.ingredients.vocabulary import Vocabulary


class PackedColumns(FrozenModel):
    """Concatenated, deflated arrays, which load ten times as fast as an `.npz` file."""

    layout: dict[str, tuple[str, tuple[int, ...]]]
    content: str

    @classmethod
    def from_columns(cls, columns: Mapping[str, Column]) -> Self:
        """Compress `columns` and encode them as base64."""
        # Sort by descending item size, so that every array is aligned.
        ordered = dict(sorted(columns.items(), key=lambda entry: -entry[1].itemsize))
        content = zlib.compress(b"".join(column.tobytes() for column in ordered.values()))
        layout = {name: (column.dtype.str, column.shape) for name, column in ordered.items()}
        return cls(layout=layout, content=base64.b64encode(content).decode())

    def unpack(self) -> dict[str, Column]:
        """Return the columns by name."""
        content, start, columns = zlib.decompress(base64.b64decode(self.content)), 0, {}
        for name, (dtype, shape) in self.layout.items():
            columns[name] = np.frombuffer(content, dtype, prod(shape), start).reshape(shape)
            start += columns[name].nbytes
        return columns


class Menu(StoredModel):
    """A venue's listings and its analyzed own dishes."""

    listings: tuple[Listing, ...]
    # The own dishes: first those that are listed, then some that were listed earlier.
    own: PackedColumns
    nutrients: tuple[Nutrient, ...]
    # The hash of the vocabulary and rules that produced their verdicts.
    rules: str


class MenuRules(NamedTuple):
    """The catalog whose vocabulary and encoder are applied to a menu's own dishes."""

    catalog: Catalog | None

    @property
    def stamp(self) -> str:
        """A hash of the built-in rules and the custom vocabulary, to detect stale verdicts."""
        return (
            f"{_get_built_in_stamp()}-{compute_hash64(_get_custom_vocabulary_text(self.catalog)):x}"
        )

    @property
    def vocabulary(self) -> "Vocabulary":
        """The built-in vocabulary with the catalog's additions."""
        return _load_vocabulary(_get_custom_vocabulary_text(self.catalog))


def find_unknown_listings(listings: Iterable[Listing], rules: MenuRules) -> list[Listing]:
    """Return the listings that refer to a dish that is not in the catalog."""
    catalog_listings = [listing for listing in listings if not listing.is_own]
    if rules.catalog is None:
        return catalog_listings
    _, found = rules.catalog.dishes.find_rows(
        [compute_dish_key(listing.id) for listing in catalog_listings]
    )
    return list(compress(catalog_listings, ~found))


class MenuDishTable(DishTable):
    """A `DishTable` of a menu's own dishes."""

    def __init__(self, menu: Menu, rules: MenuRules) -> None:
        self._rules, self._columns = rules, menu.own.unpack()
        super().__init__(self._get_menu_column, menu.nutrients)

    @cached_property
    def terms(self) -> TermLookup:
        """The menu's index, with food names resolved through the vocabulary."""
        return _MenuTerms(TermIndex.from_columns(self.get_column), self._rules)

    def _get_menu_column(self, name: str) -> Column:
        if name == "vectors" and name not in self._columns:
            self._columns[name] = self._compute_vectors(self._rules.catalog)
        if name not in self._columns:
            raise NotFoundError(f"A menu has no {name}.")
        return self._columns[name]

    def _compute_vectors(self, catalog: Catalog | None) -> Floats:
        """Compute the taste vectors. They are not stored, since each catalog has a new encoder."""
        vectors = encode_menu_dishes(
            TermBags.from_columns(self.get_column), catalog.encoder if catalog else None
        )
        vectors = vectors[np.argsort(self.source_order)]
        if catalog:
            rows, is_twin = catalog.dishes.find_rows(self.keys)
            vectors[is_twin] = catalog.dishes.vectors[rows]
        return vectors


class _MenuTerms(NamedTuple):
    """A `TermLookup` that resolves food names at query time.

    A menu's index has only its own foods, whereas a catalog's has every name in the vocabulary.
    """

    own: TermIndex
    rules: MenuRules

    def find_rows_by_food(self, name: str) -> Rows | None:
        from palate.ingredients.avoidance import map_avoidable_names

        foods = map_avoidable_names(self.rules.vocabulary).get(name)
        return None if foods is None else self.own.find_rows_by_any_food(foods)

    def find_rows_by_word(self, word: str) -> Rows:
        return self.own.find_rows_by_word(word)

    def find_rows_by_tag(self, tag: str) -> Rows:
        return self.own.find_rows_by_tag(tag)


# The vocabulary modules are imported lazily, so a function that reads no menu never loads them.


@cache
def _get_built_in_stamp() -> str:
    from palate.catalog.analysis import compute_rules_hash

    return compute_rules_hash()


@lru_cache(maxsize=1)
def _get_custom_vocabulary_text(catalog: Catalog | None) -> str:
    return catalog.custom_vocabulary if catalog else ""


@lru_cache(maxsize=1)
def _load_vocabulary(custom_vocabulary: str) -> "Vocabulary":
    from palate.ingredients.vocabulary import Vocabulary

    return Vocabulary.load(custom_vocabulary)
