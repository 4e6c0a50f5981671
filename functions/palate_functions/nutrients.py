"""Routes that list the dishes a profile allows, without a quiz, and explain exclusions."""

from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Query

from palate.models.goals import GoalNutrient
from palate.models.profile import Survey
from palate.models.verdicts import Allergen, Diet
from palate.nutrition.presets import PRESETS
from palate.recommender.explain import (
    CHECK_SCOPE_DISCLAIMER,
)
from palate.recommender.query import RecommendationQuery
from palate.services.dish_lookup import get_dishes
from palate.services.eligibility import EligibleDishes, check_dish, find_eligible_dishes
from palate_functions.http.resolver import ApiResolver
from palate_functions.schemas.dish_lists import MAX_OFFSET
from palate_functions.schemas.dishes import CourseParameter, DishList, LimitParameter
from palate_functions.schemas.eligibility import (
    AllergenVerdictView,
    DietVerdictView,
    DishExplanation,
    EligibilitySummary,
    EligibleDishList,
    ExplanationRequest,
    NutrientOption,
    SurveyOptions,
)

handler = ApiResolver()


@handler.get("/v1/diners/<diner_id>/survey", summary="What a survey can offer for this catalog")
def get_survey_options(diner_id: str) -> SurveyOptions:
    """List the diets, allergens, nutrients and presets that a survey can offer."""
    goals = {name.nutrient: name for name in GoalNutrient}
    return SurveyOptions(
        diets=list(Diet),
        allergens=list(Allergen),
        nutrients=[
            NutrientOption(name=name, goal=goals.get(name), label=name.label, unit=name.unit)
            for name in get_dishes(handler.app_context).nutrients
        ],
        presets=PRESETS,
        checked=CHECK_SCOPE_DISCLAIMER,
    )


@handler.post(
    "/v1/diners/<diner_id>/survey/preview", summary="What a change of profile would leave"
)
def preview_survey(diner_id: str, body: Survey) -> EligibilitySummary:
    """Count the dishes that the changed profile would allow, without storing it."""
    profile, query = handler.diner.profile.apply_survey(body), RecommendationQuery(count=1)
    return _summarize_eligibility(find_eligible_dishes(handler.app_context, profile, query))


@handler.get(
    "/v1/diners/<diner_id>/dishes", summary="The dishes that fit, best for the goals first"
)
def list_eligible_dishes(
    diner_id: str,
    limit: LimitParameter = 50,
    offset: Annotated[int, Query(ge=0, le=MAX_OFFSET)] = 0,
    course: CourseParameter = None,
) -> EligibleDishList:
    """List the allowed dishes, ranked by the diner's goals alone."""
    query = RecommendationQuery(count=limit, skip=offset, course=course)
    result = find_eligible_dishes(handler.app_context, handler.diner.profile, query)
    return EligibleDishList(
        **dict(_summarize_eligibility(result)) | dict(DishList.from_recommendation(result.page))
    )


@handler.get("/v1/diners/<diner_id>/explanation", summary="Why, or why not, this dish")
def explain_dish(
    diner_id: str, dish: Annotated[str, Query(max_length=300, description="The dish's id.")]
) -> DishExplanation:
    """Explain the verdicts on a catalog dish."""
    return explain_catalog_or_venue_dish(diner_id, ExplanationRequest(dish=dish))


@handler.post("/v1/diners/<diner_id>/explanation", summary="The same, also for a venue's dish")
def explain_catalog_or_venue_dish(diner_id: str, body: ExplanationRequest) -> DishExplanation:
    """Explain the verdicts on a dish of the catalog or of a venue's menu."""
    dishes, row, violations = check_dish(
        handler.app_context, handler.diner.profile, body.dish, body.venue
    )
    evidence, conflicts, *_ = dishes.get_evidence(row)
    return DishExplanation(
        id=body.dish,
        title=dishes.get_dish(row).title,
        course=dishes.get_course(row),
        fits=not violations,
        objections=violations,
        allergens={
            allergen: AllergenVerdictView(
                verdict=dishes.get_allergen_verdict(allergen, row),
                because=evidence.get(allergen, ()),
            )
            for allergen in Allergen
        },
        diets={
            diet: DietVerdictView(
                verdict=dishes.get_diet_verdict(diet, row), because=evidence.get(diet, ())
            )
            for diet in Diet
        },
        conflicts=conflicts,
        checked=CHECK_SCOPE_DISCLAIMER,
    )


def _summarize_eligibility(result: EligibleDishes) -> EligibilitySummary:
    return EligibilitySummary(
        total=result.total_count,
        fitting=result.allowed_count,
        meals=result.allowed_meal_count,
        removed=result.exclusions,
        notes=result.page.notes,
    )
