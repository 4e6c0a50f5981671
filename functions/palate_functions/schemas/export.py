"""The export of all data that is stored about a diner."""

from collections.abc import Callable
from datetime import UTC, date, datetime
from functools import cache

from pydantic import Field

from palate.common.base_models import FrozenModel
from palate.context import AppContext
from palate.models.credentials import CredentialKind
from palate.models.diner import Diner
from palate.models.feedback import EventKind
from palate.models.plan import Plan, PlanParameters
from palate.models.profile import Profile
from palate.models.quiz import Quiz
from palate.models.study import StudyArm
from palate.services.dish_lookup import load_dish_sources
from palate_functions.schemas.grants import GrantView
from palate_functions.schemas.photos import LikedPhotoView


class DishExport(FrozenModel):
    """A reference to a dish. One that is in no catalog or menu has only its key."""

    key: str = Field(description="The hash under which the dish is stored, in hexadecimal.")
    id: str | None = Field(None, description="The dish's id, if it is still known.")
    title: str | None = Field(None, description="The dish's name, if it is still known.")


class ShownDish(DishExport):
    """A dish that a quiz question showed."""

    picked: bool = Field(description="Whether the diner picked the dish.")


class EventExport(FrozenModel):
    """One feedback event."""

    dish: DishExport = Field(description="The dish that the event concerns.")
    event: EventKind = Field(description="The kind of event.")
    rating: float | None = Field(description="The rating from 1 to 5, if the event is a rating.")
    at: datetime | None = Field(description="When the event happened, if known.")
    context: dict[str, str] = Field(description="The context of the meal.")
    id: str | None = Field(description="The id that the client gave the event, if any.")


class QuizExport(FrozenModel):
    """A quiz's questions and answers."""

    answered: list[list[ShownDish]] = Field(description="The dishes of each answered question.")
    seconds: list[float | None] = Field(
        description="How long each answered question was open, where known."
    )
    open: list[ShownDish] = Field(description="The dishes of the unanswered question.")
    stopped: bool = Field(description="Whether the diner stopped the quiz.")


class CredentialExport(FrozenModel):
    """A credential, without its secret."""

    kind: CredentialKind = Field(description="The kind of credential.")
    expires_at: datetime | None = Field(description="When it expires, or null if it does not.")


class LikedPhotoExport(LikedPhotoView):
    """A liked photo's labels and embedding. The photo itself was not kept."""

    model: str = Field(description="The image model that computed `vector`.")
    vector: list[float] = Field(description="The photo's embedding.")


class PhotosExport(FrozenModel):
    """The liked photos and the use of the photo quota."""

    liked: list[LikedPhotoExport] = Field(description="The photos that the diner liked.")
    last_day: date | None = Field(description="The last day on which the diner sent a photo.")
    sent: int = Field(description="The number of photos sent on `last_day`, for the quota.")


class NoticeExport(FrozenModel):
    """A notification in the inbox."""

    venue: str = Field(description="The venue's id.")
    at: datetime = Field(description="When the notification was created.")


class LocationExport(FrozenModel):
    """Location data. No position is kept: only the inbox and the table, which expire."""

    sharing: bool = Field(description="Whether other services may report the diner's position.")
    has_owntracks_password: bool = Field(description="Whether an OwnTracks password exists.")
    inbox: list[NoticeExport] = Field(description="The stored notifications.")
    table: str | None = Field(description="The id of the diner's table, if any.")


class PlanExport(PlanParameters):
    """The stored meal plan."""

    dishes: list[list[DishExport]] = Field(description="The dishes of each day.")
    swapped_out: list[DishExport] = Field(description="The dishes that the diner swapped out.")


class StudyDishExport(DishExport):
    """A dish drawn for the study."""

    yummy: bool | None = Field(description="The diner's verdict, or null if there is none yet.")
    arms: tuple[StudyArm, ...] | None = Field(
        description="The arms that drew the dish. Null until all are judged, so that the study "
        "stays blind."
    )


class StudyExport(FrozenModel):
    """The diner's participation in the study."""

    consent: bool | None = Field(
        description="Whether the diner consented, or null if they have not answered."
    )
    dishes: list[StudyDishExport] = Field(description="The dishes drawn for the diner.")


class DinerExport(FrozenModel):
    """All data that is stored about a diner."""

    id: str = Field(description="The diner's id.")
    user_id: str | None = Field(description="The operator's own id for this diner, if any.")
    created_at: datetime = Field(description="When the diner was created.")
    expires_at: datetime | None = Field(
        description="When an anonymous diner is erased, unless they return before then."
    )
    credentials: list[CredentialExport] = Field(
        description="The diner's tokens and links, without their secrets."
    )
    grants: list[GrantView] = Field(description="Dietitians' access, and invitations.")
    profile: Profile = Field(description="The restrictions and goals.")
    quiz: QuizExport = Field(description="The quiz whose answers count.")
    inactive_quiz: QuizExport | None = Field(
        description="During a retake, the other quiz: the new one until it has an answer, and "
        "then the old one."
    )
    feedback: list[EventExport] = Field(description="All feedback events.")
    photos: PhotosExport = Field(description="The liked photos and the use of the photo quota.")
    location: LocationExport = Field(description="The location consent, inbox and table.")
    plan: PlanExport | None = Field(description="The meal plan, if any.")
    study: StudyExport = Field(description="The participation in the study.")


def build_diner_export(app_context: AppContext, diner: Diner) -> DinerExport:
    """Collect the diner's data, resolving stored dish keys to ids and titles where possible."""
    events = (*app_context.diners.load_past_events(diner), *diner.feedback.recent)
    sources = load_dish_sources(app_context, events)

    @cache
    def resolve_dish(key: int) -> DishExport:
        for dishes in sources:
            if (row := dishes.find_row(key)) is not None:
                dish = dishes.get_dish(row)
                return DishExport(key=f"{key:016x}", id=dish.id, title=dish.title)
        return DishExport(key=f"{key:016x}")

    def build_shown_dish(key: int, picked: bool) -> ShownDish:
        return ShownDish(**dict(resolve_dish(key)), picked=picked)

    def export_quiz(quiz: Quiz) -> QuizExport:
        return QuizExport(
            answered=[
                [build_shown_dish(key, key in answer.liked) for key in answer.shown]
                for answer in quiz.answers
            ],
            seconds=[answer.tenths / 10 or None for answer in quiz.answers],
            open=[build_shown_dish(key, False) for key in quiz.open],
            stopped=quiz.stopped,
        )

    account, quiz, photos, participation = diner.account, diner.quiz, diner.photos, diner.tasting
    inactive_quiz = quiz.previous if quiz.effective is quiz else quiz
    last_day = _to_datetime(photos.day * 24 * 3600)
    return DinerExport(
        id=diner.id,
        user_id=account.user_id,
        created_at=datetime.fromtimestamp(account.created, UTC),
        expires_at=_to_datetime(account.expires),
        grants=list(map(GrantView.from_grant, account.grants)),
        credentials=[
            CredentialExport(kind=credential.kind, expires_at=_to_datetime(credential.expires))
            for credential in account.credentials
        ],
        profile=diner.profile,
        quiz=export_quiz(quiz.effective),
        inactive_quiz=export_quiz(inactive_quiz) if inactive_quiz else None,
        feedback=[
            EventExport(
                dish=resolve_dish(key),
                event=kind,
                rating=rating,
                at=_to_datetime(timestamp),
                context=context,
                id=event_id,
            )
            for key, kind, rating, timestamp, context, event_id in events
        ],
        photos=PhotosExport(
            liked=[
                LikedPhotoExport.from_photo(
                    photo, model=photo.tower, vector=photo.embedding.astype(float).round(4).tolist()
                )
                for photo in photos.liked
            ],
            last_day=last_day.date() if last_day else None,
            sent=photos.sent,
        ),
        location=LocationExport(
            sharing=diner.sharing.enabled,
            has_owntracks_password=diner.sharing.tracker is not None,
            inbox=[
                NoticeExport(venue=notice.venue, at=datetime.fromtimestamp(notice.at, UTC))
                for notice in diner.outing.notices
            ],
            table=diner.outing.seat.table if diner.outing.seat else None,
        ),
        plan=_export_plan(diner.plan, resolve_dish),
        study=StudyExport(
            consent=participation.consent,
            dishes=[
                StudyDishExport(
                    **dict(resolve_dish(key)),
                    yummy=yummy,
                    arms=arms if participation.result else None,
                )
                for key, arms, yummy in participation.samples
            ],
        ),
    )


def _export_plan(plan: Plan, resolve_dish: Callable[[int], DishExport]) -> PlanExport | None:
    if plan.brief is None:
        return None
    return PlanExport(
        **dict(plan.brief),
        dishes=[list(map(resolve_dish, day)) for day in plan.days],
        swapped_out=list(map(resolve_dish, plan.swapped_out)),
    )


def _to_datetime(seconds: int | None) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds else None
