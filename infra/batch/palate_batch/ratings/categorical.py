"""Dictionary encoding for long columns, so that each distinct cell is parsed once."""

import re
from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import count
from typing import Any

import numpy as np

from palate.common.arrays import Rows
from palate_batch.importers.values.cells import to_text


class CategoricalColumn:
    """A column stored as one integer code per row."""

    def __init__(self) -> None:
        self.code_by_value: dict[Any, int] = defaultdict(count().__next__)
        self._codes = array("i")

    def extend(self, cells: Iterable[Hashable]) -> None:
        """Append `cells`, assigning a new code to each new value."""
        self._codes.extend(map(self.code_by_value.__getitem__, cells))

    @property
    def codes(self) -> Rows:
        """Return the code of each row."""
        return np.frombuffer(self._codes, np.int32)

    def to_text_categories(self) -> tuple[list[str], Rows]:
        """Return the distinct texts and each row's index into them, merging cells of equal text."""
        code_by_text: dict[str, int] = defaultdict(count().__next__)
        # Some tools write the integer 1001 as 1001.0 if its column has a blank cell.
        texts = (re.sub(r"^(\d+)\.0$", r"\1", to_text(cell)) for cell in self.code_by_value)
        merged = np.array([code_by_text[text] for text in texts], np.int32)
        return list(code_by_text), merged[self.codes]
