"""The analysis of a photo, for the API and `palate photo`, and liked photos."""

from datetime import UTC, datetime
from typing import Literal, Self

from pydantic import Field

from palate.common.base_models import FrozenModel
from palate.image_model.model import FoodDist
from palate.image_model.nutrition import INTERVAL_COVERAGE
from palate.models.image_prediction import ImagePrediction
from palate.models.liked_photos import LikedPhoto
from palate.models.nutrients import Nutrient
from palate.recommender.explain import CHECK_SCOPE_DISCLAIMER
from palate.services.photo_search import (
    PhotoSearchResult,
)
from palate_functions.schemas.dishes import RecommendedDishView


class NutrientRange(FrozenModel):
    """The estimated amount of a nutrient."""

    low: float = Field(description="The lower bound of the interval.")
    likely: float = Field(description="The point estimate.")
    high: float = Field(description="The upper bound of the interval.")


class NutritionEstimate(FrozenModel):
    """Nutrition estimated from similar dishes, not from the portion shown."""

    quality: Literal["estimated"] = Field("estimated", description='Always "estimated".')
    per: Literal["serving"] = Field("serving", description='Always "serving".')
    coverage: float = Field(
        INTERVAL_COVERAGE,
        description="The approximate share of true values that lie within their intervals.",
    )
    amounts: dict[Nutrient, NutrientRange] = Field(description="The estimate for each nutrient.")


class PhotoAnalysis(FrozenModel):
    """What a photo shows, and the dishes that are most similar to it."""

    food: bool = Field(description="Whether the photo appears to show food.")
    labels: list[str] = Field(description="Names for the food, the most probable first.")
    probabilities: list[float] = Field(description="The probability of each label.")
    nutrition: NutritionEstimate | None = Field(
        description="The estimated nutrition, or null if there is no estimate."
    )
    dishes: list[RecommendedDishView] = Field(
        description="The most similar dishes that the diner may eat."
    )
    notes: list[str] = Field(description="Caveats, and why `dishes` is empty.")
    checked: str = Field(
        description="What Palate's checks cover. It applies to `dishes`, not to the photo."
    )
    model: str = Field(
        description="The embedding space. Vectors are comparable only if this is equal."
    )
    vector: list[float] = Field(description="The photo's embedding.")

    @classmethod
    def from_prediction(
        cls,
        model: FoodDist,
        prediction: ImagePrediction,
        result: PhotoSearchResult,
        **extra_fields: object,
    ) -> Self:
        """Build the analysis. `extra_fields` are the fields that a subclass adds."""
        amounts = {
            nutrient: NutrientRange(**interval._asdict())
            for nutrient, interval in result.nutrition.items()
        }
        return cls(
            food=prediction.is_food,
            labels=list(prediction.labels),
            probabilities=[round(probability, 4) for probability in prediction.labels.values()],
            nutrition=NutritionEstimate(amounts=amounts) if amounts else None,
            dishes=list(map(RecommendedDishView.from_recommended_dish, result.offers)),
            notes=result.notes,
            checked=CHECK_SCOPE_DISCLAIMER,
            model=model.embedding_space,
            vector=[float(f"{number:.7g}") for number in prediction.vector.tolist()],
            **extra_fields,
        )


class PhotoAnalysisResponse(PhotoAnalysis):
    """The analysis of a diner's photo."""

    id: str = Field(description="The hash of the file.")
    liked: bool = Field(description="Whether the photo now counts towards this diner's taste.")


class LikedPhotoView(FrozenModel):
    """A liked photo's labels. The photo itself was not kept."""

    id: str = Field(description="The hash of the file.")
    at: datetime = Field(description="When the photo was liked.")
    labels: list[str] = Field(description="Names for the food, the most probable first.")

    @classmethod
    def from_photo(cls, photo: LikedPhoto, **extra_fields: object) -> Self:
        """Build the view of `photo`. `extra_fields` are the fields that a subclass adds."""
        liked_at = datetime.fromtimestamp(photo.at, UTC)
        return cls(id=photo.id, at=liked_at, labels=list(photo.labels), **extra_fields)


class LikedPhotoList(FrozenModel):
    """A diner's liked photos."""

    photos: list[LikedPhotoView] = Field(description="The photos, the newest first.")
