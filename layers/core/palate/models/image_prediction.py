"""What the image model found in one photo."""

from typing import NamedTuple

from palate.common.arrays import Floats


class ImagePrediction(NamedTuple):
    """The image model's output for one photo."""

    is_food: bool
    # Each name with its probability, the best first. None for what is not food.
    labels: dict[str, float]
    # The head's if there is one, and else the tower's.
    vector: Floats
    # The name of the tower, and its vector, which is what catalogs are made of.
    tower: str
    embedding: Floats
