"""Load the data files that list the words which are not foods."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


def read_data_file(name: str) -> str:
    """Return the text of the file `name` in the data directory."""
    return files(__package__).joinpath(f"data/{name}").read_text("utf-8")


@cache
def load_word_lists(name: str = "words") -> dict[str, Any]:
    """Load the TOML data file whose stem is `name`."""
    return tomllib.loads(read_data_file(f"{name}.toml"))


def split_list(text: str) -> list[str]:
    """Return the phrases of a comma-separated list, with whitespace collapsed."""
    return [phrase for item in text.split(",") if (phrase := " ".join(item.split()))]
