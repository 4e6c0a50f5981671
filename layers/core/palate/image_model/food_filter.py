"""Classifies whether a photo shows food, using only text embeddings as references."""

from typing import NamedTuple

import numpy as np

from palate.common.arrays import Floats, Mask

# The sharpness of the log-sum-exp. Higher values approach the nearest text's similarity.
_LOGSUMEXP_SCALE = 200.0


class ContrastClassifier(NamedTuple):
    """Compares a photo with embeddings of food descriptions and of non-food descriptions.

    The nearest-text term distinguishes close cases, such as a live hen and a roast one. The linear
    term, along the `direction` that separates the two sets, generalizes to subjects that no text
    describes and is robust to many weak similarities.
    """

    food: Floats
    other: Floats
    direction: Floats
    # A scalar.
    threshold: Floats

    def score_photos(self, embeddings: Floats) -> Floats:
        """Return a score per image embedding; higher means more likely food."""
        food_scores, other_scores = (
            np.logaddexp.reduce(_LOGSUMEXP_SCALE * embeddings @ text_vectors.T, axis=-1)
            / _LOGSUMEXP_SCALE
            for text_vectors in (self.food, self.other)
        )
        return np.asarray(food_scores - other_scores + embeddings @ self.direction)

    def is_food(self, embeddings: Floats) -> Mask:
        """Return a mask of the embeddings whose score reaches `threshold`."""
        return self.score_photos(embeddings) >= self.threshold


class FoodFilter(NamedTuple):
    """Two classifiers: food against other objects, and food against graphics.

    Graphics need their own because a logo of a pizza is more similar to food than to a dog.
    """

    things: ContrastClassifier
    graphics: ContrastClassifier

    def is_food(self, embeddings: Floats) -> Mask:
        """Return a mask of the embeddings that both classifiers accept."""
        return self.things.is_food(embeddings) & self.graphics.is_food(embeddings)
