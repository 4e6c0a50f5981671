"""Routes for dining groups, which the API calls tables."""

from datetime import UTC, datetime
from typing import Annotated

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Query

from palate.models.dining_group import DiningGroup
from palate.recommender.explain import CHECK_SCOPE_DISCLAIMER
from palate.recommender.query import RecommendationQuery
from palate.services.venue_recommendations import recommend_for_dining_group
from palate_functions.beacon.function import handler
from palate_functions.http.qr import encode_qr_rows
from palate_functions.schemas.dining_groups import (
    DiningGroupList,
    DiningGroupView,
    GroupRecommendationParameters,
    GroupRecommendationsView,
    JoinDiningGroupRequest,
)
from palate_functions.schemas.dishes import EmptyBody
from palate_functions.schemas.sightings import build_dish_views

PRIVACY_WARNING = (
    "Nobody at the table is told your restrictions or goals, but the list of dishes to share may "
    "hint at them."
)


@handler.post("/v1/tables", summary="Open a table, and leave any other", status_code=201)
def create_dining_group(body: EmptyBody) -> DiningGroupView:
    """Create a group with the diner as its only member, leaving any other."""
    return _build_group_view(
        handler.app_context.tables.create(handler.diner, handler.app_context.clock())
    )


@handler.get("/v1/tables", summary="The table that this diner is at")
def list_dining_groups() -> DiningGroupList:
    """Return the diner's group, as a list of at most one."""
    group = handler.app_context.tables.find_by_diner(handler.diner, handler.app_context.clock())
    return DiningGroupList(
        tables=[_build_group_view(group)] if group else [], warning=PRIVACY_WARNING
    )


@handler.post("/v1/tables/join", summary="Join a table by its code, and leave any other")
def join_dining_group(body: JoinDiningGroupRequest) -> DiningGroupView:
    """Add the diner to the group that has this code, leaving any other."""
    app_context = handler.app_context
    return _build_group_view(app_context.tables.join(handler.diner, body.code, app_context.clock()))


@handler.post("/v1/tables/<table_id>/code", summary="Replace the code with a new one")
def renew_invitation_code(table_id: str) -> DiningGroupView:
    """Replace the group's invitation code."""
    app_context = handler.app_context
    return _build_group_view(
        app_context.tables.renew_code(_require_dining_group(table_id), app_context.clock())
    )


@handler.post("/v1/tables/<table_id>/leave", summary="Leave the table", status_code=204)
def leave_dining_group(table_id: str) -> Response[None]:
    """Remove the diner from the group. Do nothing if they are not a member."""
    if (seat := handler.diner.outing.seat) and seat.table == table_id:
        handler.app_context.tables.leave(handler.diner, handler.app_context.clock())
    return Response(204)


@handler.get("/v1/tables/<table_id>/recommendations", summary="Dishes to share, and your own best")
def get_group_recommendations(
    table_id: str, parameters: Annotated[GroupRecommendationParameters, Query()]
) -> GroupRecommendationsView:
    """Recommend dishes for the group to share, and for the caller alone."""
    handler.reject_unknown_parameters(parameters)
    query = RecommendationQuery(count=parameters.limit, course=parameters.course)
    status, recommendations = recommend_for_dining_group(
        handler.app_context, handler.diner, table_id, query, parameters.venue, parameters.day
    )
    return GroupRecommendationsView(
        shared=build_dish_views(recommendations.shared),
        yours=build_dish_views(recommendations.own),
        status=status,
        held_back=recommendations.hidden_count,
        notes=recommendations.notes,
        checked=CHECK_SCOPE_DISCLAIMER,
    )


def _require_dining_group(table_id: str) -> DiningGroup:
    app_context = handler.app_context
    return app_context.tables.require(table_id, handler.diner, app_context.clock())


def _build_group_view(group: DiningGroup) -> DiningGroupView:
    code = group.code if group.code_expires > handler.app_context.clock() else None
    # Browsers do not send the fragment to the server, so the code stays out of logs.
    url = code and f"{handler.origin}/#join={code}"
    return DiningGroupView(
        id=group.id,
        members=len(group.members),
        expires_at=datetime.fromtimestamp(group.expires, UTC),
        code=code,
        code_expires_at=datetime.fromtimestamp(group.code_expires, UTC),
        url=url,
        qr=encode_qr_rows(url) if url else None,
        warning=PRIVACY_WARNING,
    )
