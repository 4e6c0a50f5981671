"""The collaborative model: how likely a diner is to choose a dish in a context, and to like it."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Literal, Self, get_args
from weakref import WeakKeyDictionary

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.collaborative.head import ScoringHead
from palate.collaborative.interactions import Interaction
from palate.common.arrays import Floats, Keys, Mask, Rows, find_indices
from palate.common.base_models import StoredModel
from palate.common.text import compute_hash64
from palate.storage.blobs import BlobStore
from palate.storage.snapshots import Snapshot, SnapshotStore

HeadName = Literal["liking", "choice", "occasion"]

PROBIT_TO_LOGIT = 1.7
# A choice score is proportional to a probability, but can be negative near zero.
_CHOICE_SCORE_SCALE = 0.02
# Choices already exclude regretted dishes, so a full weight would count liking twice.
LIKING_WEIGHT = 0.3

# Each function returns the log of a probability or of a factor on one, so results are summed.
_LOG_PROBABILITY_BY_HEAD: dict[HeadName, Callable[[Floats], Floats]] = {
    "liking": lambda scores: LIKING_WEIGHT * compute_log_probit(scores),
    "choice": lambda scores: np.arcsinh(scores / _CHOICE_SCORE_SCALE),
    "occasion": lambda scores: PROBIT_TO_LOGIT * scores,
}


class CollaborativeManifest(StoredModel):
    """The metadata of a collaborative model snapshot."""

    format: int = 2
    heads: tuple[HeadName, ...]
    knows_tastes: bool
    has_popular: bool = False


@dataclass(frozen=True)
class CollaborativeModel:
    """The parameters of dishes, traits and contexts. It stores nothing about any one diner."""

    # The sorted dish keys. Every head has one row per key.
    keys: Keys
    trait_keys: Keys
    heads: Mapping[HeadName, ScoringHead]
    # Whether the model distinguishes between diners, and not only between dishes.
    is_personalized: bool
    # The sorted `compute_popularity_keys` values of the popular dishes.
    popular: Keys
    _extension_cache: "WeakKeyDictionary[DishTable, tuple[CollaborativeModel, Rows]]" = field(
        default_factory=WeakKeyDictionary, init=False
    )

    def score_dishes(
        self,
        dishes: DishTable,
        interactions: Sequence[Interaction],
        context: Mapping[str, str],
        heads: Container[HeadName] = get_args(HeadName),
    ) -> Floats:
        """Return a log-scale score for each of `dishes`, summed over the selected `heads`."""
        model, dish_rows = self.extend_to_dishes(dishes)
        rows, found = find_indices(
            model.keys, np.array([interaction.dish for interaction in interactions], np.uint64)
        )
        known_interactions = list(compress(interactions, found))
        total_scores = np.zeros(len(model.keys), np.float32)
        for name, head in model.heads.items():
            if name in heads:
                # Repeated choices of a dish count once.
                indices = (
                    _find_last_index_per_dish(known_interactions)
                    if name == "choice"
                    else range(len(known_interactions))
                )
                scores = head.score_dishes(
                    rows[indices], [known_interactions[index] for index in indices], context
                )
                total_scores += _LOG_PROBABILITY_BY_HEAD[name](scores)
        return total_scores[dish_rows]

    def extend_to_dishes(self, dishes: DishTable) -> tuple["CollaborativeModel", Rows]:
        """Return a model that also covers unseen `dishes`, and each dish's row in it."""
        if dishes not in self._extension_cache:
            extended_model = self._add_unseen_dishes(dishes)
            self._extension_cache[dishes] = (
                extended_model,
                np.searchsorted(extended_model.keys, dishes.keys),
            )
        return self._extension_cache[dishes]

    def select_dishes(self, keys: Keys) -> "CollaborativeModel":
        """Return a model of only the sorted `keys`, which makes scoring a short menu faster."""
        rows, _ = find_indices(self.keys, keys)
        heads = {name: head._replace(dishes=head.dishes[rows]) for name, head in self.heads.items()}
        return replace(self, keys=self.keys[rows], heads=heads)

    def is_popular(self, keys: Keys, meal_time: str = "") -> Mask:
        """Return a mask of the `keys` popular at `meal_time`, or overall if that is empty."""
        return find_indices(self.popular, compute_popularity_keys(keys, meal_time))[1]

    def _add_unseen_dishes(self, dishes: DishTable) -> "CollaborativeModel":
        new_rows = np.flatnonzero(~find_indices(self.keys, dishes.keys)[1])
        if not len(new_rows):
            return replace(self)
        dish_indices, keys, weights = dishes.get_traits(new_rows)
        traits, found = find_indices(self.trait_keys, keys)
        insert_indices = np.searchsorted(self.keys, dishes.keys[new_rows])
        heads = {}
        for name, head in self.heads.items():
            rows = head.predict_rows_from_traits(
                len(new_rows), dish_indices[found], traits, weights[found]
            )
            heads[name] = head._replace(dishes=np.insert(head.dishes, insert_indices, rows, axis=0))
        return replace(
            self, keys=np.insert(self.keys, insert_indices, dishes.keys[new_rows]), heads=heads
        )

    @classmethod
    def open(cls, snapshot: Snapshot) -> Self:
        """Load the model from `snapshot`."""
        manifest = snapshot.read_metadata(CollaborativeManifest)
        heads = {
            name: ScoringHead(
                *(
                    snapshot.read_column(f"{name}_{field_name}")
                    for field_name in ScoringHead._fields
                )
            )
            for name in manifest.heads
        }
        keys = snapshot.read_column("keys")
        popular = snapshot.read_column("popular") if manifest.has_popular else keys[:0]
        return cls(keys, snapshot.read_column("trait_keys"), heads, manifest.knows_tastes, popular)

    def write(self, store: SnapshotStore, extra_files: Mapping[str, str]) -> str:
        """Write a snapshot, including the texts in `extra_files` by name, and return its id."""
        columns = {"keys": self.keys, "trait_keys": self.trait_keys, "popular": self.popular}
        for name, head in self.heads.items():
            columns |= {
                f"{name}_{field_name}": column for field_name, column in head._asdict().items()
            }
        manifest = CollaborativeManifest(
            heads=tuple(self.heads), knows_tastes=self.is_personalized, has_popular=True
        )
        return store.write(manifest, columns.items(), extra_files)


def create_collaborative_store(blob_store: BlobStore) -> SnapshotStore:
    """Create the store of collaborative model snapshots in `blob_store`."""
    return SnapshotStore(blob_store, "crowd", CollaborativeModel.open)


def compute_popularity_keys(dish_keys: Keys, meal_time: str) -> Keys:
    """Return one key per dish that identifies the pair of that dish and `meal_time`."""
    return dish_keys ^ np.uint64(compute_hash64(meal_time))


def compute_log_probit(scores: Floats) -> Floats:
    """Approximate the log of the normal CDF, which numpy lacks, with the logistic function."""
    log_probabilities: Floats = -np.log1p(np.exp(-PROBIT_TO_LOGIT * scores.clip(min=-20)))
    return log_probabilities


def _find_last_index_per_dish(interactions: Sequence[Interaction]) -> list[int]:
    return list(
        {interaction.dish: index for index, interaction in enumerate(interactions)}.values()
    )
