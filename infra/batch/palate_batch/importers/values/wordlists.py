"""Load the word lists in data/, which can be extended without changing code."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

from palate_batch.importers.values.cells import get_spellings


def load_wordlist(name: str) -> dict[str, Any]:
    """Load data/`name`.toml."""
    return tomllib.loads(
        (files("palate_batch.importers") / "data" / f"{name}.toml").read_text("utf-8")
    )


def list_spellings(names: str) -> list[str]:
    """List every spelling of the comma-separated `names`, in their order."""
    return [
        spelling
        for name in names.split(",")
        for spelling in sorted(get_spellings(name))
        if spelling
    ]


def build_spelling_index(table: Mapping[str, str]) -> dict[str, str]:
    """Map each spelling in `table` to its key. A key is also a spelling of itself."""
    return {name: key for key, names in table.items() for name in list_spellings(f"{key},{names}")}
