"""What a diner rated, chose and dismissed."""

import base64
import zlib
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, PlainSerializer
from pydantic_core import from_json, to_json

from palate.common.base_models import StoredModel
from palate.common.errors import ConflictError, TooLargeError
from palate.models.quiz import DishKeys

# Three meals a day for nine years. An export of as many ordinary events fits in Lambda's answer.
MAX_EVENTS = 10_000
MAX_RECENT_EVENTS = 256
MIN_LIKED_STARS = 4
# Events leave the recent list in batches, so that the past is few documents.
_RECENT_EVENTS_AFTER_TRIM = 192
_EVENTS_PER_PAGE = 500
_MAX_LIKED_DISHES = 64
_RETRY_WINDOW_SECONDS = 600

EventKind = Literal["rated", "chose", "dismissed"]


class FeedbackEvent(NamedTuple):
    """A rating, choice or dismissal of the dish with the key `dish`. It is stored as a tuple."""

    dish: int
    kind: EventKind
    # From 1 to 5.
    rating: float | None
    # Seconds since the epoch; 0 in a history without dates.
    at: int
    context: dict[str, str]
    # The sender's own name for the event, by which a retry is known.
    id: str | None = None

    @property
    def is_favourable(self) -> bool:
        """Whether it is a choice, or a rating of at least 3."""
        return self.kind == "chose" if self.rating is None else self.rating >= 3

    @property
    def is_liked(self) -> bool:
        """Whether it is a choice, or a rating of at least `MIN_LIKED_STARS`."""
        return self.is_favourable and (self.rating or MIN_LIKED_STARS) >= MIN_LIKED_STARS


def sort_by_time(events: Iterable[FeedbackEvent]) -> list[FeedbackEvent]:
    """Return the events, oldest first."""
    return sorted(events, key=lambda event: event.at)


def find_declined_dishes(
    events: Iterable[FeedbackEvent], before: Iterable[int] = ()
) -> tuple[int, ...]:
    """Return the keys of the dishes whose latest event is a dismissal or a low rating.

    `before` holds the keys that were already declined before these events.
    """
    verdicts = dict.fromkeys(before, False) | {
        e.dish: e.is_favourable for e in sort_by_time(events)
    }
    return tuple(dish for dish, is_favourable in verdicts.items() if not is_favourable)


class FeedbackSummary(NamedTuple):
    """The keys of the dishes that older events liked or declined, the latest last."""

    liked: tuple[int, ...] = ()
    declined: tuple[int, ...] = ()

    def apply_events(self, events: Sequence[FeedbackEvent]) -> "FeedbackSummary":
        """Return the summary after `events`; each dish's latest event counts.

        Only the latest `_MAX_LIKED_DISHES` liked dishes are kept.
        """
        if not events:
            return self
        verdicts = dict.fromkeys(self.liked, True)
        for event in sort_by_time(events):
            verdicts.pop(event.dish, None)
            verdicts[event.dish] = event.is_liked
        liked = tuple(dish for dish, is_liked in verdicts.items() if is_liked)
        return FeedbackSummary(
            liked[-_MAX_LIKED_DISHES:], find_declined_dishes(events, self.declined)
        )

    def exclude_dishes(self, dishes: Container[int]) -> "FeedbackSummary":
        """Return the summary without the keys in `dishes`."""
        return FeedbackSummary(
            *(tuple(dish for dish in keys if dish not in dishes) for keys in self)
        )

    @property
    def labeled_dishes(self) -> list[tuple[int, bool]]:
        """The dishes that still inform taste, each with whether it is liked."""
        declined = self.declined[-_MAX_LIKED_DISHES // 2 :]
        return [*((dish, True) for dish in self.liked), *((dish, False) for dish in declined)]


def _compress_events(events: tuple[FeedbackEvent, ...]) -> str:
    return base64.b64encode(zlib.compress(to_json(events))).decode()


def _decompress_events(value: Any) -> Any:
    return from_json(zlib.decompress(base64.b64decode(value))) if isinstance(value, str) else value


# DynamoDB charges for each KB of a document whenever any of it is written.
CompressedEvents = Annotated[
    tuple[FeedbackEvent, ...],
    BeforeValidator(_decompress_events),
    PlainSerializer(_compress_events),
]


class PastEvents(StoredModel):
    """A page of older events, which only training, imports and exports read."""

    events: CompressedEvents


class Feedback(StoredModel):
    """A diner's latest events, oldest first, which are loaded with every request."""

    format: int = 2
    recent: CompressedEvents = ()
    # How many more there are, in `PastEvents`.
    past: int = 0
    # The dishes that those turned down, and the latest that they liked.
    declined: DishKeys = ()
    liked: DishKeys = ()

    @property
    def past_summary(self) -> FeedbackSummary:
        """The summary of the events that are no longer in `recent`."""
        return FeedbackSummary(self.liked, self.declined)

    @property
    def event_count(self) -> int:
        """The number of recent and past events."""
        return self.past + len(self.recent)

    def with_event(
        self,
        event: FeedbackEvent,
        stated: Mapping[str, str],
        is_dated: bool,
        past: Sequence[FeedbackEvent],
    ) -> "Feedback":
        """Return the feedback with `event` added, or unchanged if the event is a retry.

        `stated` is the part of the event's context that the sender gave, `is_dated` whether the
        sender gave its time, and `past` the older events to check for a duplicate.
        """
        # A choice and a rating of one dish do not speak of the same thing.
        earlier = [
            old
            for old in (*past, *self.recent)
            if old.dish == event.dish and (old.rating is None) == (event.rating is None)
        ]
        if event.id is not None:
            repeats = [old for old in earlier if old.id == event.id]
            if repeats and repeats[0][:3] != event[:3]:
                raise ConflictError(
                    f"The id {event.id!r} already said something else of this dish."
                )
        else:
            repeats = [
                old
                for old in (earlier if is_dated else earlier[-1:])
                if old[:3] == event[:3]
                and abs(event.at - old.at) <= (0 if is_dated else _RETRY_WINDOW_SECONDS)
                and stated.items() <= old.context.items()
            ]
        return self if repeats else self.with_recent_events([*self.recent, event])

    def split_overflow(self) -> tuple["Feedback", dict[int, PastEvents]]:
        """Return the feedback with a trimmed `recent`, and pages of the rest by start index."""
        if len(self.recent) <= MAX_RECENT_EVENTS:
            return self, {}
        older, kept = (
            self.recent[:-_RECENT_EVENTS_AFTER_TRIM],
            self.recent[-_RECENT_EVENTS_AFTER_TRIM:],
        )
        pages = {
            self.past + start: PastEvents.model_construct(
                events=older[start : start + _EVENTS_PER_PAGE]
            )
            for start in range(0, len(older), _EVENTS_PER_PAGE)
        }
        summary = self.past_summary.apply_events(older)._asdict()
        return Feedback(recent=kept, past=self.past + len(older), **summary), pages

    def with_recent_events(self, recent: Sequence[FeedbackEvent]) -> "Feedback":
        """Return a copy with these recent events, or raise `TooLargeError`."""
        if self.past + len(recent) > MAX_EVENTS:
            raise TooLargeError(f"A diner may have {MAX_EVENTS:,} ratings and events.")
        return self.model_copy(update={"recent": tuple(recent)})
