"""Collect all that is known about a diner's taste."""

from collections.abc import Mapping, Sequence

from palate.common.arrays import Floats
from palate.context import AppContext
from palate.image_model.projection import compute_taste_vectors
from palate.models.diner import Diner
from palate.models.feedback import FeedbackEvent
from palate.recommender.taste_profile import TasteProfile


def build_taste_profile(
    app_context: AppContext,
    diner: Diner,
    meal_context: Mapping[str, str],
    past: Sequence[FeedbackEvent] = (),
) -> TasteProfile:
    """Combine the diner's quiz, feedback and photos with the collaborative model.

    `past` holds events older than those in the diner's current feedback document.
    """
    return TasteProfile(
        app_context.engine,
        answers=diner.quiz.effective.answers,
        events=(*past, *diner.feedback.recent),
        past_summary=diner.feedback.past_summary,
        liked_photo_vectors=_encode_liked_photos(app_context, diner),
        collaborative_model=app_context.crowd.get(),
        context=meal_context,
    )


def _encode_liked_photos(app_context: AppContext, diner: Diner) -> Floats | None:
    """Return the taste vectors of the diner's liked photos, if the catalog can encode any."""
    catalog = app_context.catalog.get() if diner.photos.liked else None
    vectors = compute_taste_vectors(catalog, diner.photos.liked) if catalog else None
    return vectors if vectors is not None and len(vectors) else None
