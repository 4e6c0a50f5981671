"""The recipes of one import that other recipes can link to."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from palate_batch.importers.identity import make_slug
from palate_batch.importers.values.cells import tokenize_words

_MAX_NAME_WORDS = 8
_MAX_LINK_CHARACTERS = 200


class LinkTarget(NamedTuple):
    """A recipe that another recipe can use as an ingredient."""

    # Empty if the source gives the recipe no id.
    id: str
    name: str
    description: str = ""

    def format_link(self) -> str:
        """Return the ingredient link that makes another recipe inherit this one's verdicts."""
        text = re.sub(r"[][]", " ", self.name)[:_MAX_LINK_CHARACTERS]
        return f"[{text}]({quote(self.id or make_slug(self.name), safe='')})"


class RecipeIndex:
    """An index of link targets by id and by normalised name."""

    def __init__(self) -> None:
        self._by_id: dict[str, LinkTarget] = {}
        self._by_name: dict[tuple[str, ...], LinkTarget] = {}

    def add(self, target: LinkTarget) -> None:
        """Index `target`, replacing any earlier one with the same id or name."""
        if target.id:
            self._by_id[target.id] = target
        if name_words := tuple(tokenize_words(target.name)):
            self._by_name[name_words] = target

    def find_by_id(self, recipe_id: str) -> LinkTarget | None:
        """Return the recipe with `recipe_id`, or None."""
        return self._by_id.get(recipe_id)

    def find_by_name(self, name: str) -> LinkTarget | None:
        """Return the recipe whose name has the same words as `name`, or None."""
        return self._by_name.get(tuple(tokenize_words(name)))

    def find_in_text(self, text: str) -> Iterator[LinkTarget]:
        """Yield the recipes whose whole name occurs in `text`."""
        text_words = tuple(tokenize_words(text))
        for start in range(len(text_words)):
            for end in range(start + 1, min(start + _MAX_NAME_WORDS, len(text_words)) + 1):
                if target := self._by_name.get(text_words[start:end]):
                    yield target
