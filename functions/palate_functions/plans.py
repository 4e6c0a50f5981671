"""Routes for a diner's meal plan and shopping list."""

from aws_lambda_powertools.event_handler import Response

from palate.models.plan import PlanParameters
from palate.recommender.daily import get_local_today
from palate.services.meal_plans import (
    clear_plan,
    create_schedule,
    get_current_schedule,
    swap_dish,
)
from palate_functions.http.resolver import ApiResolver
from palate_functions.http.telemetry import emit_count_metric
from palate_functions.schemas.plans import MealPlan, PlanRequest, SwapMealRequest, build_plan_view

handler = ApiResolver()


@handler.post("/v1/diners/<diner_id>/plan", summary="Make a meal plan", status_code=201)
def create_plan(diner_id: str, body: PlanRequest) -> MealPlan:
    """Create a meal plan, replacing any earlier one."""
    start = body.start or get_local_today(handler.diner, handler.app_context.clock())
    parameters = PlanParameters(**dict(body) | {"start": start})
    plan_view = build_plan_view(create_schedule(handler.app_context, handler.diner, parameters))
    emit_count_metric("Plans")
    return plan_view


@handler.get("/v1/diners/<diner_id>/plan", summary="The plan, screened again and mended; or null")
def get_plan(diner_id: str) -> MealPlan | None:
    """Return the plan, repaired for the current restrictions and catalog, or None."""
    schedule = get_current_schedule(handler.app_context, handler.diner)
    return build_plan_view(schedule) if schedule else None


@handler.post("/v1/diners/<diner_id>/plan/swaps", summary="Swap one meal for another")
def swap_meal(diner_id: str, body: SwapMealRequest) -> MealPlan:
    """Replace one dish of the plan."""
    return build_plan_view(swap_dish(handler.app_context, handler.diner, body.day, body.dish))


@handler.delete("/v1/diners/<diner_id>/plan", summary="Delete the plan", status_code=204)
def delete_plan(diner_id: str) -> Response[None]:
    """Delete the diner's plan."""
    clear_plan(handler.app_context, handler.diner)
    return Response(204)
