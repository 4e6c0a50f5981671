"""Routes that describe a diner's taste: a summary, a map and their favourites."""

from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query

from palate.recommender.summary import TasteSummary
from palate.services.recommendations import (
    list_favourites,
    list_taste_map_cells,
    summarize_diner_taste,
)
from palate_functions.quiz.function import handler
from palate_functions.schemas.dishes import MAX_DISHES, DishList, DishPreview
from palate_functions.schemas.recommendations import FavouriteList, TasteMapCellView, TasteMapView

_VERDICT_LABELS = {True: "liked", False: "disliked", None: None}


@handler.get("/v1/diners/<diner_id>/taste", summary="Ingredients and cuisines liked and disliked")
def get_taste_summary(diner_id: str) -> TasteSummary:
    """Return the ingredients and cuisines that the diner likes and dislikes."""
    return summarize_diner_taste(handler.app_context, handler.diner)


@handler.get("/v1/diners/<diner_id>/map", summary="This diner's taste on the catalog's map")
def get_taste_map(diner_id: str, side: Annotated[int, Query(ge=2, le=24)] = 10) -> TasteMapView:
    """Return a `side` by `side` grid of dishes, with the probability of liking each."""
    cells = list_taste_map_cells(handler.app_context, handler.diner, side)
    if cells is None:
        return TasteMapView(side=side, cells=[], notes=["There is no catalog with a map."])
    views = [
        TasteMapCellView(
            **dict(DishPreview.from_dish(dish)),
            x=point.x,
            y=point.y,
            chance=round(point.like_probability, 2),
            verdict=_VERDICT_LABELS[point.is_liked],
        )
        for point, dish in cells
    ]
    return TasteMapView(side=side, cells=views, notes=[] if views else ["No dish fits."])


@handler.get(
    "/v1/diners/<diner_id>/favourites", summary="Liked dishes, and their nutrition in comparison"
)
def get_favourites(
    diner_id: str, limit: Annotated[int, Query(ge=0, le=MAX_DISHES)] = MAX_DISHES
) -> FavouriteList:
    """List the dishes that the diner liked, with a nutrition comparison."""
    result = list_favourites(handler.app_context, handler.diner, limit)
    return FavouriteList(
        **dict(DishList.from_recommendation(result.fitting)),
        ids=result.ids,
        hidden=result.hidden_count,
        comparison=result.comparison,
    )
