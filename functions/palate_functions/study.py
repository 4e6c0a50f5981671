"""Study mode: diners judge a blind mix of dishes, and the operator sees the acceptance rates."""

from palate.repositories.study import StudyResults, compute_study_results, set_study_open
from palate.services.study import (
    StudyProgress,
    get_study_progress,
    record_study_verdict,
    set_study_consent,
)
from palate_functions.http.resolver import ApiResolver
from palate_functions.schemas.dishes import DishPreview
from palate_functions.schemas.study import (
    StudyConsentRequest,
    StudyProgressView,
    StudyStatusRequest,
    StudyVerdictRequest,
)

handler = ApiResolver()


@handler.get("/v1/diners/<diner_id>/study", summary="Where this diner stands in the study")
def get_diner_study_progress(diner_id: str) -> StudyProgressView:
    """Return the diner's state in the study, and the next dish to judge."""
    return _build_progress_view(get_study_progress(handler.app_context, handler.diner))


@handler.put("/v1/diners/<diner_id>/study", summary="Take part, decline, or withdraw")
def put_study_consent(diner_id: str, body: StudyConsentRequest) -> StudyProgressView:
    """Record the diner's consent, refusal or withdrawal."""
    return _build_progress_view(set_study_consent(handler.app_context, handler.diner, body.consent))


@handler.post("/v1/diners/<diner_id>/study/verdicts", summary="Yummy, or no way")
def submit_study_verdict(diner_id: str, body: StudyVerdictRequest) -> StudyProgressView:
    """Record the diner's verdict on one dish."""
    return _build_progress_view(
        record_study_verdict(handler.app_context, handler.diner, body.dish, body.yummy)
    )


@handler.get("/v1/admin/study", summary="The acceptance rates, with confidence intervals")
def get_study_results() -> StudyResults:
    """Return each arm's acceptance rate."""
    return compute_study_results(handler.app_context.documents)


@handler.put("/v1/admin/study", summary="Open or close the study")
def set_study_status(body: StudyStatusRequest) -> StudyResults:
    """Open or close the study, and return its results."""
    set_study_open(handler.app_context.documents, body.open)
    return get_study_results()


def _build_progress_view(progress: StudyProgress) -> StudyProgressView:
    return StudyProgressView(
        **progress._asdict() | {"dish": progress.dish and DishPreview.from_dish(progress.dish)}
    )
