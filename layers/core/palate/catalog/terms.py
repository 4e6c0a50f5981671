"""An inverted index from foods, words and tags to dishes, so that filters need no scan."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from palate.common.arrays import Column, Keys, Rows, expand_spans, find_indices
from palate.common.text import compute_hash64, normalize_tag, tokenize_words
from palate.models.dish import Dish


def build_title_terms(words: Iterable[str]) -> list[str]:
    """Return the index terms that match `words` in titles only."""
    return [f"title:{word}" for word in words]


class TermLookup(Protocol):
    """Finds the rows of the dishes that contain a food, word or tag."""

    def find_rows_by_food(self, name: str) -> Rows | None:
        """Return the rows that contain the food, or None if `name` is not in the vocabulary."""

    def find_rows_by_word(self, word: str) -> Rows:
        """Return the rows whose text contains the tokenized `word`."""

    def find_rows_by_tag(self, tag: str) -> Rows:
        """Return the rows that have `tag`."""


class TermIndex(NamedTuple):
    """A `TermLookup` stored as sorted term hashes and concatenated posting lists."""

    hashes: Keys
    # For each hash, the start and end offsets of its posting list in `rows`.
    spans: NDArray[np.int64]
    rows: NDArray[np.uint32]

    @classmethod
    def from_columns(cls, get_column: Callable[[str], Column]) -> Self:
        """Load the index from the `term_*` columns."""
        return cls(*(get_column(f"term_{name}") for name in cls._fields))

    def find_rows_by_food(self, name: str) -> NDArray[np.uint32] | None:
        """Return the rows that contain the food, or None if `name` is not in the vocabulary."""
        return self._find_postings(f"food {name}")

    def find_rows_by_any_food(self, food_names: Iterable[str]) -> NDArray[np.uint32]:
        """Return the rows that contain any of `food_names`, possibly with duplicates."""
        query_hashes = np.array([compute_hash64(f"food {name}") for name in food_names], np.uint64)
        return self.rows[expand_spans(*self.spans[find_indices(self.hashes, query_hashes)[0]].T)[1]]

    def find_rows_by_word(self, word: str) -> NDArray[np.uint32]:
        """Return the rows whose text contains the tokenized `word`."""
        postings = self._find_postings(f"word {word}")
        return self.rows[:0] if postings is None else postings

    def find_rows_by_tag(self, tag: str) -> NDArray[np.uint32]:
        """Return the rows that have `tag`."""
        postings = self._find_postings(f"tag {normalize_tag(tag)}")
        return self.rows[:0] if postings is None else postings

    def _find_postings(self, term: str) -> NDArray[np.uint32] | None:
        indices, _ = find_indices(self.hashes, np.array([compute_hash64(term)], np.uint64))
        return next((self.rows[start:end] for start, end in self.spans[indices]), None)


class TermIndexBuilder:
    """Accumulates posting lists for a `TermIndex`."""

    def __init__(self) -> None:
        self._foods, self._words, self._tags = (_create_postings() for _ in range(3))

    def add(self, row: int, dish: Dish, foods: Iterable[str]) -> None:
        """Index the words and tags of `dish`, and its `foods`, under `row`."""
        text = (dish.title, dish.description, *dish.ingredients, *dish.directions, *dish.tags)
        text += (dish.cuisine, dish.course)
        declared = (*dish.notes, *dish.declaration.contains, *dish.declaration.may_contain)
        for postings, terms in (
            (self._foods, foods),
            (self._words, set(tokenize_words("\n".join(text + declared)))),
            (self._words, set(build_title_terms(tokenize_words(dish.title)))),
            (self._tags, set(map(normalize_tag, dish.tags))),
        ):
            for term in terms:
                postings[term].append(row)

    def build_index(self, foods_by_name: Mapping[str, frozenset[str]]) -> TermIndex:
        """Build the index. `foods_by_name` gives the foods that each name matches."""
        rows = array("I")
        spans: dict[str, tuple[int, int]] = {}

        def append_postings(*posting_lists: "array[int]") -> tuple[int, int]:
            start = len(rows)
            for postings in posting_lists:
                rows.extend(postings)
            return start, len(rows)

        # Synonyms share one span.
        spans_by_foods = {
            foods: append_postings(*(self._foods[food] for food in sorted(foods)))
            for foods in dict.fromkeys(foods_by_name.values())
        }
        spans |= {f"food {name}": spans_by_foods[foods] for name, foods in foods_by_name.items()}
        spans |= {
            f"word {word}": append_postings(postings) for word, postings in self._words.items()
        }
        spans |= {f"tag {tag}": append_postings(postings) for tag, postings in self._tags.items()}
        hashes = np.fromiter(map(compute_hash64, spans), np.uint64, len(spans))
        order = np.argsort(hashes)
        return TermIndex(
            hashes[order],
            np.array(list(spans.values()), np.int64).reshape(-1, 2)[order],
            np.frombuffer(rows, np.uint32),
        )


def _create_postings() -> "defaultdict[str, array[Any]]":
    return defaultdict(lambda: array("I"))
