"""Store the photos of a file's dishes, except those that cannot be read or show no food."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from palate.common.arrays import Floats, Mask
from palate.common.errors import InvalidInputError, UnavailableError
from palate.image_model.food_filter import FoodFilter
from palate.models.dish import Dish
from palate.storage.blobs import BlobStore
from palate.storage.faults import TransientStorageError
from palate_batch.catalog.quality_statistics import DishIssueCollector
from palate_batch.importers import DishEntry
from palate_batch.photos.model import SiglipModel
from palate_batch.photos.prepare import PreparedPhoto, prepare_photos
from palate_batch.photos.zero_shot import build_food_gate
from palate_batch.progress import ProgressTracker

if TYPE_CHECKING:
    from palate_batch.photos.fan_out import EmbeddingFanOut


@dataclass
class PhotoImportResult:
    """The dishes with their stored photo ids, the photo vectors, and the photos' problems."""

    dishes: list[Dish]
    has_vector: Mask
    vectors: Floats
    model: str | None = None
    photo_count: int = 0
    embedded_count: int = 0
    problems: list[str] = field(default_factory=list)
    # The same problems, by dish.
    rejected: DishIssueCollector = field(default_factory=DishIssueCollector)
    # The ids of the dishes whose photos the food filter rejected.
    non_food_dish_ids: list[str] = field(default_factory=list)
    # The ids of the photos that the operator exempted from the food filter.
    kept_photo_ids: frozenset[str] = frozenset()
    # The reason why the food filter was unavailable.
    gate_error: str | None = None


class FoodGateOverrides(NamedTuple):
    """Exemptions from the food filter: dish ids from this import, photo ids from earlier ones."""

    dish_ids: Container[str] = ()
    photo_ids: Container[str] = ()


_NO_OVERRIDES = FoodGateOverrides()


def store_photos(
    entries: Sequence[DishEntry],
    blob_store: BlobStore,
    model: SiglipModel | None,
    track: ProgressTracker,
    overrides: FoodGateOverrides = _NO_OVERRIDES,
    fan_out: "EmbeddingFanOut | None" = None,
) -> PhotoImportResult:
    """Store the photos of `entries`. With a `model`, also embed them and reject non-food ones.

    If `fan_out` is given, it prepares the photos instead of this process.
    """
    sources_by_index = {index: entry.photo for index, entry in enumerate(entries) if entry.photo}
    dishes, sources = [entry.dish for entry in entries], list(sources_by_index.values())
    result = PhotoImportResult(dishes, np.zeros(len(dishes), bool), np.empty((0, 0), np.float32))
    if fan_out:
        photos = fan_out.prepare(sources, track)
    else:
        photos = list(track(prepare_photos(sources, blob_store, model), len(sources), "Photos"))
    food_filter = None
    if model and any(isinstance(photo, PreparedPhoto) for photo in photos):
        food_filter, result.gate_error = _load_optional_food_gate(model, blob_store, track)
    vectors, kept_photo_ids = [], set()
    for index, photo in zip(sources_by_index, photos, strict=True):
        dish = dishes[index]
        if isinstance(photo, InvalidInputError):
            result.problems.append(f"{entries[index].location}: {photo}")
            result.rejected.add(dish, str(photo))
            continue
        is_rejected = (
            food_filter is not None
            and photo.vector is not None
            and not food_filter.is_food(photo.vector)
        )
        if photo.id in overrides.photo_ids or (
            (is_rejected or not food_filter) and dish.id in overrides.dish_ids
        ):
            kept_photo_ids.add(photo.id)
        elif is_rejected:
            result.non_food_dish_ids.append(dish.id)
            result.rejected.add(dish, "The photo does not look like food.")
            result.problems.append(
                f"{entries[index].location}: The photo of {dish.id!r} does not look like food."
            )
            continue
        dishes[index] = dish.model_copy(update={"photo": photo.id})
        result.photo_count += 1
        result.embedded_count += photo.embedded
        if photo.vector is not None:
            result.has_vector[index] = True
            vectors.append(photo.vector)
    result.kept_photo_ids = frozenset(kept_photo_ids)
    if model and vectors:
        result.vectors, result.model = np.stack(vectors), model.name
    return result


def _load_optional_food_gate(
    model: SiglipModel, blob_store: BlobStore, track: ProgressTracker
) -> tuple[FoodFilter | None, str | None]:
    try:
        return build_food_gate(model, blob_store, track), None
    except TransientStorageError:
        raise
    except UnavailableError as error:
        # An import needs only the image tower, and some model directories contain nothing else.
        return None, str(error)
