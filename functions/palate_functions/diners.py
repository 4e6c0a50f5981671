"""Routes for diners: sign-up, profile, links, liked photos, export and erasure."""

from datetime import UTC, datetime

from aws_lambda_powertools.event_handler import Response

from palate.models.profile import Survey
from palate.services.accounts import create_sign_in_link, redeem_link, register_diner, save_survey
from palate.services.diner_lifecycle import erase_diner_data
from palate.services.photo_search import remove_liked_photo
from palate_functions.http.authentication import parse_bearer_token
from palate_functions.http.qr import encode_qr_rows
from palate_functions.http.resolver import ApiResolver
from palate_functions.http.telemetry import emit_count_metric
from palate_functions.schemas.accounts import DinerSession, SignInLink
from palate_functions.schemas.dishes import EmptyBody
from palate_functions.schemas.export import DinerExport, build_diner_export
from palate_functions.schemas.photos import LikedPhotoList, LikedPhotoView
from palate_functions.schemas.profiles import ProfileView, build_profile_view

handler = ApiResolver()


@handler.post("/v1/diners", summary="Sign up", status_code=201)
def create_diner(body: EmptyBody) -> DinerSession:
    """Register an anonymous diner, and return their token."""
    app_context = handler.app_context
    token = register_diner(app_context.diners, app_context.membership, app_context.clock())
    emit_count_metric("SignUps")
    return DinerSession(id=token.owner, token=token.text)


@handler.get("/v1/diners/<diner_id>/profile", summary="Restrictions and goals")
def get_profile(diner_id: str) -> ProfileView:
    """Return the profile as the caller may see it."""
    return build_profile_view(handler.app_context, handler.diner, handler.caller)


@handler.patch("/v1/diners/<diner_id>/profile", summary="Replace the fields that are given")
def update_profile(diner_id: str, body: Survey) -> ProfileView:
    """Replace the profile fields that the request sets."""
    diner = save_survey(handler.app_context.diners, handler.diner, body)
    return build_profile_view(handler.app_context, diner, handler.caller)


@handler.post(
    "/v1/diners/<diner_id>/links",
    summary="A link that opens the page as this diner, once and within 15 minutes",
    status_code=201,
)
def create_link(diner_id: str) -> SignInLink:
    """Create a single-use sign-in link."""
    app_context = handler.app_context
    code, expires = create_sign_in_link(app_context.diners, handler.diner, app_context.clock())
    # Browsers do not send the fragment to the server, so the code stays out of logs.
    url = f"{handler.origin}/#link={code.text}"
    return SignInLink(
        url=url, qr=encode_qr_rows(url), expires_at=datetime.fromtimestamp(expires, UTC)
    )


@handler.post(
    "/v1/sessions",
    summary="Exchange a link's code, sent as the bearer, for a token",
    status_code=201,
)
def create_session() -> DinerSession:
    """Exchange a sign-in link's code for a token."""
    code = parse_bearer_token(handler.current_event.headers)
    token = redeem_link(handler.app_context.diners, code, handler.app_context.clock())
    return DinerSession(id=token.owner, token=token.text)


@handler.get("/v1/diners/<diner_id>/liked-photos", summary="The photos that teach this taste")
def list_liked_photos(diner_id: str) -> LikedPhotoList:
    """List the diner's liked photos, the newest first."""
    return LikedPhotoList(
        photos=list(map(LikedPhotoView.from_photo, reversed(handler.diner.photos.liked)))
    )


@handler.delete(
    "/v1/diners/<diner_id>/liked-photos/<photo_id>", summary="Forget a liked photo", status_code=204
)
def delete_liked_photo(diner_id: str, photo_id: str) -> Response[None]:
    """Remove a photo from the diner's taste signals."""
    remove_liked_photo(handler.app_context, handler.diner, photo_id)
    return Response(204)


@handler.get("/v1/diners/<diner_id>/export", summary="Everything held about this diner")
def export_diner(diner_id: str) -> DinerExport:
    """Return all data that is stored about the diner."""
    return build_diner_export(handler.app_context, handler.diner)


@handler.delete("/v1/diners/<diner_id>", summary="Erase this diner", status_code=204)
def erase_diner(diner_id: str) -> Response[None]:
    """Delete all data that is stored about the diner."""
    erase_diner_data(handler.app_context, handler.diner)
    return Response(204)
