"""Recommendations, and the feedback on them."""

from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query

from palate.models.meal_context import MealContext
from palate.services.feedback import FeedbackRequest, record_feedback
from palate.services.recommendations import recommend_for_diner
from palate_functions.http.telemetry import emit_count_metric
from palate_functions.quiz.function import handler
from palate_functions.schemas.dish_lists import (
    MAX_OFFSET,
    DishListParameters,
    DishListQueryParameters,
    PageCursor,
    RecommendationRequest,
    SimilarDishParameters,
)
from palate_functions.schemas.dishes import DishList
from palate_functions.schemas.recommendations import FeedbackResponse, RecommendationPage


@handler.get("/v1/diners/<diner_id>/recommendations", summary="The best dishes for this diner")
def get_recommendations(
    diner_id: str, parameters: Annotated[DishListQueryParameters, Query()]
) -> RecommendationPage:
    """Return a page of recommendations for the present time."""
    handler.reject_unknown_parameters(parameters)
    return _build_recommendation_page(parameters, MealContext())


@handler.post("/v1/diners/<diner_id>/recommendations", summary="The best dishes for an occasion")
def query_recommendations(diner_id: str, body: RecommendationRequest) -> RecommendationPage:
    """Return a page of recommendations for the meal context in the body."""
    return _build_recommendation_page(body, body)


@handler.get("/v1/diners/<diner_id>/similar", summary="More dishes like this one")
def get_similar_dishes(
    diner_id: str, parameters: Annotated[SimilarDishParameters, Query()]
) -> RecommendationPage:
    """Return a page of allowed dishes that are similar to one dish."""
    handler.reject_unknown_parameters(parameters)
    return _build_recommendation_page(parameters, MealContext(), parameters.dish)


@handler.post("/v1/diners/<diner_id>/feedback", summary="Rate, choose or dismiss a dish")
def submit_feedback(diner_id: str, body: FeedbackRequest) -> FeedbackResponse:
    """Record a rating, choice or dismissal."""
    diner, counted = record_feedback(handler.app_context, handler.diner, body)
    return FeedbackResponse(counted=counted, events=diner.feedback.event_count)


def _build_recommendation_page(
    parameters: DishListParameters, meal_context: MealContext, similar_dish_id: str | None = None
) -> RecommendationPage:
    diner, app_context = handler.diner, handler.app_context
    cursor = PageCursor(parameters.offset, int(app_context.clock()), diner.feedback.event_count)
    if parameters.cursor:
        cursor = PageCursor.parse(parameters.cursor)
    query = parameters.to_query(cursor.offset)
    result = recommend_for_diner(
        app_context, diner, query, meal_context, cursor.now, cursor.event_count, similar_dish_id
    )
    emit_count_metric("Recommendations" if result.offers else "EmptyRecommendations")
    next_cursor = cursor._replace(offset=cursor.offset + parameters.limit)
    has_next_page = result.has_more and next_cursor.offset <= MAX_OFFSET
    return RecommendationPage(
        **dict(DishList.from_recommendation(result)),
        next=str(next_cursor) if has_next_page else None,
    )
