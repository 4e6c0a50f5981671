"""Lazily loads the SVG art and keyword tables in `data/`."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class FoodStyle:
    """A food's role in a dish, its art as a piece and as a portion, its colour and keywords."""

    role: str
    piece: str
    colour: str
    words: str
    whole: str = ""


@dataclass(frozen=True)
class DrawingLayer:
    """One layer of a drawing: either fixed `art`, or the dish's foods that fill slot `foods`."""

    art: str = ""
    # A colour, or a colour name: "tint", or the table setting's "glaze" or "cloth".
    colour: str = "tint"
    foods: str = ""
    # The food to draw when the dish has none for the slot. Never meat or fish.
    otherwise: str = ""
    # Draw a food as one portion, if it has such art.
    whole: bool = False
    # Draw this art in each food's colour, instead of the food's own art.
    as_art: str = ""
    # Around each point, `count` pieces fill an ellipse with the radii `spread`, or a line if the
    # second radius is 0.
    at: Sequence[Sequence[int]] = ((0, 0),)
    count: int = 1
    spread: Sequence[int] = (0, 0)
    size: float = 1
    turn: int = 0
    # Rotate by a random angle. Pieces in a group are always rotated randomly.
    spin: bool = False
    shadow: str = "near"


@dataclass(frozen=True)
class DishForm:
    """The drawing template for one kind of dish, such as soup or salad."""

    layers: list[DrawingLayer]
    # The default tint, and the permitted tints if they are restricted.
    tint: str = "cream"
    only_tints: Sequence[str] = ()
    # Whether the tint comes from the vegetable in the dish's title.
    blended: bool = False
    # Whether savoury foods are omitted.
    sweet: bool = False


@cache
def load_data_file(name: str) -> dict[str, Any]:
    """Parse and cache `data/{name}.toml`."""
    return tomllib.loads((Path(__file__).parent / "data" / f"{name}.toml").read_text("utf-8"))


@cache
def load_food_styles() -> dict[str, FoodStyle]:
    """Return the food styles by name."""
    return {name: FoodStyle(**entry) for name, entry in load_data_file("foods").items()}


@cache
def load_forms() -> dict[str, DishForm]:
    """Return the dish forms by name."""
    return {
        name: DishForm(**entry | {"layers": [DrawingLayer(**layer) for layer in entry["layers"]]})
        for name, entry in load_data_file("forms").items()
    }
