"""Add the events of a ratings table to diners, matched by the operator's user ids."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from palate.catalog.dish_table import DishTable, compute_dish_key
from palate.common.arrays import Rows
from palate.common.errors import InvalidInputError, NotFoundError, TooLargeError
from palate.context import AppContext
from palate.models.diner import Diner
from palate.models.feedback import EventKind, FeedbackEvent, FeedbackSummary, sort_by_time
from palate.repositories.diners import DinerRepository
from palate.repositories.erasure_marks import find_erasure_time
from palate.services.accounts import find_or_create_diner
from palate.storage.documents import retry_on_conflict
from palate_batch.importers import ImportProblem
from palate_batch.progress import ProgressTracker, ignore_progress
from palate_batch.ratings.merge import MergeResult, UserHistory, merge_events
from palate_batch.ratings.scales import RatingScale
from palate_batch.ratings.table import RatingsTable


@dataclass
class RatingsImportResult:
    """The counts and problems of a ratings import."""

    # None if no rating needed a scale.
    scale: RatingScale | None
    problems: list[ImportProblem]
    # Dishes that the catalog lacks. Their events are kept, since they identify similar diners.
    unknown_dishes: list[str] = field(default_factory=list)
    added: int = 0
    corrected: int = 0
    held_already: int = 0
    diners: int = 0
    new_diners: int = 0
    # Rows of erased users that are undated or not later than the erasure.
    skipped_erased: int = 0
    # Stored events that are misreadings of the file's rows: those deleted, and those still stored.
    removed: int = 0
    removable: int = 0


def load_ratings(
    app_context: AppContext,
    table: RatingsTable,
    scale: RatingScale | None = None,
    track: ProgressTracker = ignore_progress,
    remove_misread: bool = False,
) -> RatingsImportResult:
    """Store the events of `table`. A repeated load corrects stored events and adds new ones.

    With `remove_misread`, stored orders that match skipped rows are deleted, and so are duplicates
    that a misreading of a row left.
    """
    catalog = app_context.catalog.get()
    import_result, histories = build_user_histories(
        table, scale, catalog.dishes if catalog else None, track, remove_misread
    )
    for history in histories:
        try:
            _store_history(app_context, history, import_result, remove_misread)
        except TooLargeError as error:
            cause = f"This user's {len(history.events):,} rows were not loaded. {error}"
            import_result.problems.append(
                ImportProblem(table.label, history.first_row, None, cause, True)
            )
    return import_result


def build_user_histories(
    table: RatingsTable,
    scale: RatingScale | None,
    dishes: DishTable | None,
    track: ProgressTracker,
    allow_empty: bool = False,
) -> tuple[RatingsImportResult, Iterator[UserHistory]]:
    """Return the import result so far, and a lazy iterator of each user's history.

    If `scale` is None, it is inferred. A table without usable rows raises `InvalidInputError`
    unless `allow_empty` is set.
    """
    ratings, problems = table.ratings, list(table.problems)
    rated = ~np.isnan(ratings.answers)
    needs_scale = rated & ~table.is_star_scale
    scale = (
        (scale or RatingScale.from_ratings(ratings.answers[needs_scale]))
        if needs_scale.any()
        else None
    )
    stars, usable = ratings.answers.astype(float).round(2), ~needs_scale
    if scale:
        stars[needs_scale] = scale.as_stars(ratings.answers[needs_scale])
        usable |= scale.is_in_range(ratings.answers)
    for index in np.flatnonzero(~usable):
        cause = f"{ratings.answers[index]:g} is not on the scale of {scale}."
        problems.append(
            ImportProblem(table.label, int(table.rows[index]), None, cause, skipped=True)
        )
    if not usable.any() and not allow_empty:
        cause = f" {problems[0]}" if problems else ""
        raise InvalidInputError(
            f"{table.label} holds no rating or order that could be read.{cause}"
        )
    import_result = RatingsImportResult(scale, problems)
    keys = _resolve_dish_keys(table, dishes, import_result.unknown_dishes)

    skipped_orders: dict[int, list[FeedbackEvent]] = {}
    for user, dish, seconds in table.skipped_orders:
        skipped_orders.setdefault(user, []).append(
            FeedbackEvent(keys[dish], "chose", None, seconds, {})
        )

    def build_history(user: int, indices: Rows) -> UserHistory:
        columns = (
            ratings.dishes,
            rated,
            table.is_dismissal,
            stars,
            table.timestamps,
            ratings.contexts,
        )
        events = [
            FeedbackEvent(
                keys[dish],
                _get_kind(is_rated, is_dismissal),
                rating if is_rated else None,
                timestamp,
                dict(ratings.distinct_contexts[context]),
            )
            for dish, is_rated, is_dismissal, rating, timestamp, context in zip(
                *(column[indices].tolist() for column in columns), strict=True
            )
        ]
        return UserHistory(
            table.user_ids[user],
            int(table.rows[indices[0]]) if events else None,
            events,
            table.earliest_times[indices].tolist(),
            table.has_serial_date[indices].tolist(),
            skipped_orders.get(user, []),
        )

    order = np.flatnonzero(usable)[np.argsort(ratings.users[usable], kind="stable")]
    bounds = np.searchsorted(ratings.users[order], np.arange(len(table.user_ids) + 1))
    users = sorted({*np.flatnonzero(np.diff(bounds)).tolist(), *skipped_orders})
    return import_result, (
        build_history(user, order[bounds[user] : bounds[user + 1]])
        for user in track(users, len(users), "Diners")
    )


def _get_kind(is_rated: bool, is_dismissal: bool) -> EventKind:
    return "dismissed" if is_dismissal else "rated" if is_rated else "chose"


def _store_history(
    app_context: AppContext,
    history: UserHistory,
    import_result: RatingsImportResult,
    remove_misread: bool,
) -> None:
    """Merge `history` into its user's diner, except for the rows that an erasure covers."""
    repository, user_id = app_context.diners, history.user_id
    allowed = history.filter_events_after(find_erasure_time(app_context.documents, user_id))
    if allowed.events:
        diner_id, is_new = find_or_create_diner(repository, user_id, app_context.clock())
    else:
        diner_id, is_new = repository.find_id_by_user_id(user_id) or "", False
    if is_new:  # The user may have been erased since the first lookup.
        allowed = history.filter_events_after(find_erasure_time(app_context.documents, user_id))
    import_result.skipped_erased += len(history.events) - len(allowed.events)
    if not diner_id:
        return
    try:
        result = _merge_history(repository, diner_id, allowed)
        if remove_misread and result.misread_indices:
            import_result.removed += retry_on_conflict(
                lambda: _remove_misread(repository, diner_id, allowed)
            )
        else:
            import_result.removable += len(result.misread_indices)
    except NotFoundError:  # The diner was erased during the import.
        import_result.skipped_erased += len(allowed.events)
        return
    import_result.diners += bool(allowed.events)
    import_result.new_diners += is_new
    import_result.added += len(result.added)
    import_result.corrected += result.corrected_count
    import_result.held_already += len(allowed.events) - len(result.added) - result.corrected_count


def _merge_history(repository: DinerRepository, diner_id: str, history: UserHistory) -> MergeResult:
    results = []

    def apply_history(diner: Diner) -> Diner:
        past = repository.load_past_events(diner)
        result = merge_events([*past, *diner.feedback.recent], history)
        results.append(result)
        revised_past = result.revised[: len(past)]
        if revised_past != past:
            replacements = iter(revised_past)
            repository.update_past_events(diner, lambda event: next(replacements, event))
        # A dismissal outranks an order with the same time, as in a file that has only dates.
        recent = sorted(
            result.revised[len(past) :] + result.added,
            key=lambda event: (event.at, event.kind == "dismissed"),
        )
        summary_fields = FeedbackSummary().apply_events(revised_past)._asdict()
        return replace(
            diner,
            feedback=diner.feedback.with_recent_events(recent).model_copy(update=summary_fields),
        )

    repository.update(repository.require(diner_id), apply_history)
    return results[-1]


def _remove_misread(repository: DinerRepository, diner_id: str, history: UserHistory) -> int:
    """Delete the stored events that are misreadings of `history`, and return their count."""
    diner = repository.require(diner_id)
    stored = [*repository.load_past_events(diner), *diner.feedback.recent]
    misread_indices = merge_events(stored, history).misread_indices
    remaining = [event for index, event in enumerate(stored) if index not in misread_indices]
    repository.replace_events(diner, sort_by_time(remaining))
    return len(misread_indices)


def _resolve_dish_keys(
    table: RatingsTable, dishes: DishTable | None, unknown_dishes: list[str]
) -> list[int]:
    """Return the key of each dish, matched by id, else by a unique case-insensitive id or title.

    Unmatched names are appended to `unknown_dishes`.
    """
    keys = list(map(compute_dish_key, table.dish_ids))
    is_found = dishes.find_rows(keys)[1] if dishes else np.zeros(len(keys), bool)
    if is_found.all():
        return keys
    spellings = [
        (name, dish.id)
        for dish in dishes or ()
        for name in {dish.id.casefold(), dish.title.casefold()}
    ]
    name_counts = Counter(name for name, _ in spellings)
    ids = {name: dish_id for name, dish_id in spellings if name_counts[name] == 1}
    used = np.bincount(table.ratings.dishes, minlength=len(keys)) > 0
    for index in np.flatnonzero(~is_found):
        name = table.dish_ids[index]
        if dish_id := ids.get(name.casefold()):
            keys[index] = compute_dish_key(dish_id)
        elif used[index]:
            unknown_dishes.append(name)
    if unknown_dishes and len(unknown_dishes) == used.sum():
        raise InvalidInputError(
            f"No dish in {table.label}, such as {unknown_dishes[0]!r}, is in the catalog. "
            'Check the catalog, or name the column of dish ids with --map "Column=dish".'
        )
    return keys
