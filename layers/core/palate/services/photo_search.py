"""Search the catalog by photo, and manage a diner's liked photos."""

from dataclasses import replace
from typing import NamedTuple

from palate.common.errors import InvalidInputError, UnavailableError
from palate.context import AppContext
from palate.image_model.model import FoodDist
from palate.image_model.nutrition import NutrientInterval, estimate_nutrition
from palate.image_model.projection import compute_taste_vectors
from palate.models.diner import Diner
from palate.models.image_prediction import ImagePrediction
from palate.models.liked_photos import LikedPhoto
from palate.models.nutrients import Nutrient
from palate.recommender.daily import apply_current_day
from palate.recommender.query import CourseChoice, RecommendationQuery, SimilarityTarget
from palate.recommender.recommend import RecommendedDish, recommend_dishes
from palate.services.taste import build_taste_profile

# Not "looks like": under strict restrictions, the closest allowed dish may be dissimilar.
_SIMILARITY_REASON = "Among the closest to your photo that you may eat"
_SAFETY_DISCLAIMER = (
    "A photo cannot show what is in a dish. Nothing here says that the food in your photo is free "
    "of an allergen, suits a diet or is within a limit."
)


class PhotoSearchResult(NamedTuple):
    """The dishes that are similar to a photo, and the nutrition estimated from the catalog."""

    # The most similar dishes that the diner may eat.
    offers: list[RecommendedDish]
    nutrition: dict[Nutrient, NutrientInterval]
    notes: list[str]


def search_by_photo(
    app_context: AppContext,
    diner: Diner,
    prediction: ImagePrediction,
    count: int,
    course: CourseChoice,
) -> PhotoSearchResult:
    """Return up to `count` allowed dishes that are similar to the photo, and estimate nutrition."""
    if not prediction.is_food:
        return PhotoSearchResult([], {}, ["This does not look like food."])
    catalog = app_context.catalog.get()
    if catalog is None or not len(vectors := compute_taste_vectors(catalog, [prediction])):
        return PhotoSearchResult(
            [], {}, ["The catalog has nothing to compare this with.", _SAFETY_DISCLAIMER]
        )
    scores = catalog.dishes.vectors @ vectors[0]
    query = RecommendationQuery(
        count=count, course=course, like=SimilarityTarget(scores, _SIMILARITY_REASON)
    )
    query = apply_current_day(query, diner, app_context.clock())
    similar = recommend_dishes(
        catalog.dishes, diner.profile, build_taste_profile(app_context, diner, {}), query
    )
    nutrition = estimate_nutrition(catalog.dishes, scores)
    return PhotoSearchResult(similar.offers, nutrition, [*similar.notes, _SAFETY_DISCLAIMER])


def require_photo_model(app_context: AppContext) -> FoodDist:
    """Return the published photo model, or raise `UnavailableError` if there is none."""
    model = app_context.photo_model.get()
    if model is None:
        raise UnavailableError(
            "No photo model is installed. Run `palate photo-model install`, with the --data or "
            "--stack of this installation."
        )
    return model


def add_liked_photo(
    app_context: AppContext, diner: Diner, photo_id: str, prediction: ImagePrediction
) -> Diner:
    """Store the photo's labels and vector as a taste signal, and return the updated diner."""
    if not prediction.is_food:
        raise InvalidInputError("The photo does not look like food, so it says nothing of a taste.")
    photo = LikedPhoto.from_prediction(photo_id, prediction, app_context.clock())
    return app_context.diners.update(
        diner, lambda diner: replace(diner, photos=diner.photos.add_liked_photo(photo))
    )


def remove_liked_photo(app_context: AppContext, diner: Diner, photo_id: str) -> None:
    """Remove a photo from the diner's taste signals."""
    app_context.diners.update(
        diner, lambda diner: replace(diner, photos=diner.photos.remove_liked_photo(photo_id))
    )
