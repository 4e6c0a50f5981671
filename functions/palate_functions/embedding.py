"""Analyse a diner's photo over HTTP, and embed the photos of a large import from a queue."""

from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query

from palate.catalog.photos import compute_content_hash
from palate.context import AppContext
from palate.recommender.query import CourseChoice
from palate.services.photo_search import add_liked_photo, require_photo_model, search_by_photo
from palate_functions.http.resolver import ApiResolver
from palate_functions.http.telemetry import emit_count_metric
from palate_functions.http.uploads import MAX_FILE_BYTES, extract_uploaded_file
from palate_functions.schemas.dishes import LimitParameter
from palate_functions.schemas.photos import PhotoAnalysisResponse
from palate_vision.decode import decode_image, open_image
from palate_vision.tasks import EmbeddingTask
from palate_vision.towers import load_image_encoder


def _handle_embedding_message(message: str, app_context: AppContext) -> None:
    EmbeddingTask.model_validate_json(message).execute(app_context.files)


handler = ApiResolver(
    max_body_bytes=MAX_FILE_BYTES,
    file_parser=extract_uploaded_file,
    on_message=_handle_embedding_message,
)


@handler.post(
    "/v1/diners/<diner_id>/photos",
    summary="What a photo shows, and dishes like it. The photo is not kept",
)
def analyze_photo(
    diner_id: str,
    like: Annotated[bool, Query(description="Learn this diner's taste from the photo.")] = False,
    limit: LimitParameter = 10,
    course: Annotated[CourseChoice, Query(description="Of the similar dishes.")] = "any",
) -> PhotoAnalysisResponse:
    """Classify the uploaded photo, and return similar dishes that the diner may eat."""
    app_context, content = handler.app_context, handler.uploaded_file
    model, now = require_photo_model(app_context), app_context.clock()
    # A file whose header is invalid is rejected before it counts against the quota.
    open_image(content)
    diner = app_context.photo_quota.consume(app_context.documents, handler.diner, now)
    image = decode_image(content)
    prediction = model.predict(load_image_encoder(app_context.files, model.tower).encode(image))
    emit_count_metric("Photos")
    photo_id = compute_content_hash(content)
    if like:
        diner = add_liked_photo(app_context, diner, photo_id, prediction)
    result = search_by_photo(app_context, diner, prediction, limit, course)
    liked = any(photo.id == photo_id for photo in diner.photos.liked)
    return PhotoAnalysisResponse.from_prediction(
        model, prediction, result, id=photo_id, liked=liked
    )
