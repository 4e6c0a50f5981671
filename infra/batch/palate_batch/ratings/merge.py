"""Merge the events that a file has for one user into that user's stored events."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

from palate.models.feedback import FeedbackEvent


@dataclass
class UserHistory:
    """The rows of one user in a ratings table."""

    user_id: str
    # The user's first row in the file, or None if all of their rows were skipped.
    first_row: int | None
    events: list[FeedbackEvent] = field(default_factory=list)
    # For each event, the earliest instant that its date can denote; 0 if it has no date.
    earliest_times: list[int] = field(default_factory=list)
    # For each event, whether its date is an Excel serial date.
    has_serial_date: list[bool] = field(default_factory=list)
    # The orders that the user's skipped rows would be.
    skipped_orders: list[FeedbackEvent] = field(default_factory=list)

    def filter_events_after(self, erasure_time: int | None) -> "UserHistory":
        """Return a copy with only the events that are certainly later than `erasure_time`."""
        if erasure_time is None:
            return self
        indices = [index for index, time in enumerate(self.earliest_times) if time > erasure_time]
        return UserHistory(
            self.user_id,
            self.first_row,
            [self.events[index] for index in indices],
            [self.earliest_times[index] for index in indices],
            [self.has_serial_date[index] for index in indices],
            self.skipped_orders,
        )


@dataclass
class MergeResult:
    """The outcome of merging a user's history into their stored events."""

    # The stored events in their order, each with its correction applied.
    revised: list[FeedbackEvent]
    added: list[FeedbackEvent]
    corrected_count: int
    # Indices into `revised` of the events that are misreadings of the file's rows.
    misread_indices: set[int]


def merge_events(stored: Sequence[FeedbackEvent], history: UserHistory) -> MergeResult:
    """Pair each event of `history` with a stored event of the same dish, kind and time.

    An event without such a pair corrects a stored misreading of its row, if there is one: an order
    in place of a dismissal, or an undated event in place of one with a serial date.
    """
    unpaired: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for stored_index, event in enumerate(stored):
        unpaired[event.dish, event.kind, event.at].append(stored_index)

    def pop_index(event: FeedbackEvent, accept: Callable[[FeedbackEvent], bool]) -> int | None:
        candidates = unpaired[event.dish, event.kind, event.at]
        index = next((index for index in candidates if accept(stored[index])), None)
        if index is not None:
            candidates.remove(index)
        return index

    def pop_misreading(candidates: Sequence[FeedbackEvent]) -> int | None:
        # An event with an id came through the API, not from a file.
        indices = (pop_index(candidate, lambda old: old.id is None) for candidate in candidates)
        return next((index for index in indices if index is not None), None)

    pairs = [pop_index(event, lambda old: True) for event in history.events]
    misreadings = list(map(_list_misreadings, history.events, history.has_serial_date))
    revised = list(stored)
    added: list[FeedbackEvent] = []
    for event, pair, candidates in zip(history.events, pairs, misreadings, strict=True):
        index = pop_misreading(candidates) if pair is None else pair
        if index is None:
            added.append(event)
        else:
            revised[index] = event._replace(id=stored[index].id)
    duplicates = [
        events for events, pair in zip(misreadings, pairs, strict=True) if pair is not None
    ]
    leftovers = map(pop_misreading, [*duplicates, *([order] for order in history.skipped_orders)])
    return MergeResult(
        revised,
        added,
        corrected_count=sum(old != new for old, new in zip(stored, revised, strict=True)),
        misread_indices={index for index in leftovers if index is not None},
    )


def _list_misreadings(event: FeedbackEvent, has_serial_date: bool) -> list[FeedbackEvent]:
    """List what an import that lacked event words or serial dates stored for `event`."""
    as_stored = event._replace(kind="chose") if event.kind == "dismissed" else event
    candidates = [as_stored._replace(at=0)] if has_serial_date else []
    return [*candidates, as_stored] if event.kind == "dismissed" else candidates
