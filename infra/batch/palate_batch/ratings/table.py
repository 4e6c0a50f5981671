"""Read a table of ratings or orders into arrays, a batch of rows at a time."""

from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np

from palate.common.arrays import Floats, Mask, Rows
from palate.common.errors import InvalidInputError
from palate.models.meal_context import normalize_context, validate_time_zone
from palate_batch.importers import ImportProblem, ReadOptions
from palate_batch.importers.files import SourceFile
from palate_batch.importers.tables import SourceRow, SourceTable, read_tables
from palate_batch.importers.values.cells import is_blank, is_total
from palate_batch.importers.values.numbers import CellParseError, FileConventions
from palate_batch.importers.values.quantities import AmbiguousDateError
from palate_batch.ratings.categorical import CategoricalColumn
from palate_batch.ratings.event_words import (
    EventClass,
    classify_event,
    is_event_column,
    parse_event_overrides,
)
from palate_batch.ratings.options import RatingsReadOptions
from palate_batch.ratings.roles import (
    infer_column_roles,
    normalize_column_name,
    parse_role_overrides,
)
from palate_batch.ratings.values import (
    Timestamp,
    is_positive_quantity,
    parse_rating,
    parse_timestamp,
)
from palate_batch.training.ratings import RatingsDataset

_BATCH_SIZE = 20_000
_MAX_CONTEXT_VALUES = 50
_MIN_ROWS_PER_VALUE = 5
# The minimum fraction of rows on which a context column varies within a user or a dish. It exceeds
# what a few corrections to a diagnosis or an address would cause.
_MIN_VARIATION = 0.15
_MAX_ID_LENGTH = 256


@dataclass
class RatingsTable:
    """A parsed ratings file, as parallel arrays with one element per rating."""

    label: str
    # An answer is NaN if its row has no rating. One that states its scale, such as "4/10" or "yes",
    # is converted to the range 1 to 5; the others are unconverted.
    ratings: RatingsDataset
    is_star_scale: Mask
    user_ids: list[str]
    dish_ids: list[str]
    # For each rating, its row number in the file, and its seconds since the epoch or 0.
    rows: Rows
    timestamps: Rows
    # For each rating, `Timestamp.earliest_seconds` and `Timestamp.is_serial`.
    earliest_times: Rows
    has_serial_date: Mask
    is_dismissal: Mask
    # For each row that was left out for its status or a placeholder rating: its user's index, its
    # dish's index, and its seconds since the epoch, or 0 for a serial date.
    skipped_orders: list[tuple[int, int, int]]
    # The `fold` and `split` columns, if present: the distinct texts, and each rating's code.
    partitions: dict[str, tuple[list[str], Rows]]
    columns: dict[str, str | None]
    problems: list[ImportProblem]
    notices: list[str]

    def filter_rows(self, mask: Mask) -> Self:
        """Return a table with only the ratings that `mask` selects."""
        return replace(
            self,
            ratings=self.ratings.select(mask),
            is_star_scale=self.is_star_scale[mask],
            rows=self.rows[mask],
            timestamps=self.timestamps[mask],
            earliest_times=self.earliest_times[mask],
            has_serial_date=self.has_serial_date[mask],
            is_dismissal=self.is_dismissal[mask],
            partitions={
                role: (texts, codes[mask]) for role, (texts, codes) in self.partitions.items()
            },
        )


def read_ratings(path: Path, options: RatingsReadOptions) -> RatingsTable:
    """Read the ratings table at `path`. Raise `InvalidInputError` unless there is exactly one."""
    role_overrides = parse_role_overrides(options.map)
    try:
        options.time_zone and validate_time_zone(options.time_zone)
    except ValueError as error:
        raise InvalidInputError(f"--time-zone: {error}.") from None

    def score_header(header: list[str]) -> int:
        return len(
            {"user", "dish", "rating"}.intersection(infer_column_roles(header, role_overrides))
        )

    tables = list(read_tables(SourceFile.from_path(path), options.encoding, score_header))
    if not tables:
        raise InvalidInputError(f"{path.name} is empty.")
    usable = [
        table
        for table in tables
        if {"user", "dish"} <= set(infer_column_roles(table.header.get_texts(), role_overrides))
    ]
    if len(usable) > 1:
        raise InvalidInputError(f"{path.name} has several sheets of ratings. Save each by itself.")
    return _RatingsReader((usable or tables)[0], role_overrides, options).read()


class _RatingsReader:
    def __init__(
        self, table: SourceTable, role_overrides: dict[str, str], options: RatingsReadOptions
    ) -> None:
        self._table, self._options = table, options
        self._header = table.header.get_texts()
        self._roles = infer_column_roles(self._header, role_overrides)
        hint = f"Its columns are: {', '.join(self._header[:30])}."
        for name in role_overrides.keys() - set(map(normalize_column_name, self._header)):
            raise InvalidInputError(f'--map names "{name}", which {table.label} lacks. {hint}')
        for role in ("user", "dish"):
            if role not in self._roles:
                raise InvalidInputError(
                    f'{table.label} has no {role} column; pass --map "Column={role}". {hint}'
                )
        self._categorical_columns = {
            column: CategoricalColumn()
            for column, role in enumerate(self._roles)
            if role not in ("date", "time", "ignore") and self._header[column]
        }
        self._rows, self._timestamps, self._time_contexts = (
            array("i"),
            array("q"),
            CategoricalColumn(),
        )
        self._earliest_times, self._has_serial_date = array("q"), array("b")
        self._event_overrides = parse_event_overrides(options.event)
        self._problems: list[ImportProblem] = []
        self._notices: list[str] = []

    def read(self) -> RatingsTable:
        """Parse all rows, and return those that are valid and not excluded."""
        self._load_rows()
        texts = {
            column: categorical.to_text_categories()
            for column, categorical in self._categorical_columns.items()
        }
        for column, (values, _) in texts.items():
            if self._roles[column] is None and is_event_column(values):
                self._roles[column] = "status"
        by_role = {self._roles[column]: column_data for column, column_data in texts.items()}
        (user_ids, users), (dish_ids, dishes) = by_role["user"], by_role["dish"]
        answers, is_star_scale, valid = self._parse_rating_column(by_role.get("rating"))
        valid &= self._validate_ids("user", *by_role["user"])
        valid &= self._validate_ids("dish", *by_role["dish"])
        event_classes = self._classify_rows(texts, valid)
        kept = valid & ~np.isin(event_classes, (EventClass.UNKNOWN, EventClass.IGNORE))
        kept &= ~self._report_missing_ratings(by_role.get("rating"), event_classes, kept)
        is_skipped_order = valid & ~kept & np.isnan(answers)
        is_dismissal = event_classes == EventClass.DISMISSAL
        answers[is_dismissal] = np.nan
        if "quantity" in by_role:
            values, codes = by_role["quantity"]
            is_eaten = np.array(list(map(is_positive_quantity, values)), bool)[codes] | is_dismissal
            self._report_excluded_rows("quantity", values, codes, kept & ~is_eaten, is_eaten)
            kept &= is_eaten
        timestamps = np.frombuffer(self._timestamps, np.int64)
        has_serial_date = np.frombuffer(self._has_serial_date, bool)
        skipped_columns = (users, dishes, np.where(has_serial_date, 0, timestamps))
        lacks_time_context = self._time_contexts.codes == self._time_contexts.code_by_value.get(
            frozenset(), -1
        )
        if timestamps[lacks_time_context].any():
            self._notices.append(
                "Times in UTC give no weekday or meal time. Pass --time-zone for those."
            )
        for column, (values, codes) in texts.items():
            if self._roles[column] is None and _is_context_column(values, codes, users, dishes):
                self._roles[column] = "context"
        contexts, distinct = self._encode_contexts(texts)
        scales = np.zeros(len(users), np.uint8)
        ratings = RatingsDataset(
            users, dishes, contexts, answers, scales, len(user_ids), len(dish_ids), distinct
        )
        return RatingsTable(
            label=self._table.label,
            ratings=ratings,
            is_star_scale=is_star_scale,
            user_ids=user_ids,
            dish_ids=dish_ids,
            rows=np.frombuffer(self._rows, np.int32),
            timestamps=timestamps,
            earliest_times=np.frombuffer(self._earliest_times, np.int64),
            has_serial_date=has_serial_date,
            is_dismissal=is_dismissal,
            skipped_orders=list(
                zip(
                    *(column_data[is_skipped_order].tolist() for column_data in skipped_columns),
                    strict=True,
                )
            ),
            partitions={role: by_role[role] for role in ("fold", "split") if role in by_role},
            columns={
                name: None if role == "ignore" else role
                for name, role in zip(self._header, self._roles, strict=True)
                if name
            },
            problems=self._problems,
            notices=self._notices,
        ).filter_rows(kept)

    def _classify_rows(self, texts: dict[int, tuple[list[str], Rows]], valid: Mask) -> Rows:
        """Return each row's `EventClass`, and report the `valid` rows that it excludes."""
        row_classes = np.zeros(len(self._rows), np.int8)
        for column, (values, codes) in texts.items():
            if self._roles[column] != "status":
                continue
            value_classes = [classify_event(value, self._event_overrides) for value in values]
            classes = np.array(value_classes, np.int8)[codes]
            is_pending = valid & ~np.isin(row_classes, (EventClass.UNKNOWN, EventClass.IGNORE))
            for index in np.flatnonzero(is_pending & (classes == EventClass.UNKNOWN)):
                word = values[codes[index]][:100]
                cause = (
                    f'"{word}" is not a known status or event. Pass --event "{word}=order", '
                    "=dismissal or =ignore."
                )
                self._problems.append(
                    ImportProblem(
                        self._table.label, self._rows[index], self._header[column], cause, True
                    )
                )
            is_ignored = classes == EventClass.IGNORE
            is_kept = ~is_ignored & (classes != EventClass.UNKNOWN)
            self._report_excluded_rows("status", values, codes, is_pending & is_ignored, is_kept)
            row_classes = np.maximum(row_classes, classes)
        return row_classes

    def _report_excluded_rows(
        self, role: str, values: Sequence[str], codes: Rows, is_excluded: Mask, is_kept: Mask
    ) -> None:
        if row_count := np.count_nonzero(is_excluded):
            kept_values = ", ".join(values[code] for code in np.unique(codes[is_kept])[:10])
            self._notices.append(
                f"Left out {row_count:,} rows by their {role}, and kept: {kept_values}."
            )

    def _report_missing_ratings(
        self, column: tuple[list[str], Rows] | None, event_classes: Rows, kept: Mask
    ) -> Mask:
        """Report and return the `kept` rows that lack a rating and are not known to be orders."""
        texts, codes = column or ([""], np.zeros(len(self._rows), np.int32))
        is_missing = np.array(list(map(is_blank, texts)), bool)[codes]
        is_placeholder = is_missing & np.array(list(map(bool, texts)), bool)[codes]
        skipped: Mask = kept & (
            (is_placeholder & (event_classes == EventClass.UNSTATED))
            | (is_missing & (event_classes == EventClass.RATING))
        )
        for index in np.flatnonzero(skipped):
            text = texts[codes[index]]
            cause = f'"{text}" is not a rating. Leave the cell empty for an order.'
            role = "rating" if column else "status"
            self._add_problem(
                self._rows[index], role, cause if text else "The rating is missing.", True
            )
        return skipped

    def _load_rows(self) -> None:
        rows, conventions = self._iter_valid_rows(), None
        while batch := list(islice(rows, _BATCH_SIZE)):
            columns = list(zip(*(row.cells for row in batch), strict=True))
            self._rows.extend(row.number for row in batch)
            for column, categorical in list(self._categorical_columns.items()):
                categorical.extend(columns[column])
                # A column with this many values, such as review text, is not context and is too
                # large to keep.
                if (
                    self._roles[column] is None
                    and len(categorical.code_by_value) > 10 * _MAX_CONTEXT_VALUES
                ):
                    del self._categorical_columns[column]
            time_columns = [
                columns[self._roles.index(role)] for role in ("date", "time") if role in self._roles
            ]
            conventions = conventions or FileConventions(
                ReadOptions(dates=self._options.dates), (), sum(time_columns, ())
            )
            self._load_timestamps(batch, time_columns, conventions)

    def _iter_valid_rows(self) -> Iterator[SourceRow]:
        dish = self._roles.index("dish")
        for row in self._table.rows:
            if row.error_message:
                self._problems.append(
                    ImportProblem(self._table.label, row.number, None, row.error_message, True)
                )
            elif not (is_blank(row.cells[dish]) and is_total(str(row.cells[0]))):
                yield row

    def _load_timestamps(
        self,
        batch: Sequence[SourceRow],
        time_columns: Sequence[Sequence[object]],
        conventions: FileConventions,
    ) -> None:
        @lru_cache(maxsize=_BATCH_SIZE)
        def get_cached_timestamp(day: object, clock: object = "") -> Timestamp:
            return parse_timestamp(day, clock, conventions, self._options.time_zone)

        timestamps = [get_cached_timestamp("")] * len(batch)
        for index, cells in enumerate(zip(*time_columns, strict=True)):
            try:
                timestamps[index] = get_cached_timestamp(*cells)
            except AmbiguousDateError as error:  # This affects the whole file, not one row.
                raise InvalidInputError(f"{self._table.label}: {error}") from None
            except CellParseError as error:
                role = "date" if "date" in self._roles else "time"
                self._add_problem(batch[index].number, role, str(error), skipped=False)
        seconds, earliest_times, has_serial_date, times = zip(*timestamps, strict=True)
        self._earliest_times.extend(earliest_times)
        self._has_serial_date.extend(has_serial_date)
        self._timestamps.extend(seconds)
        self._time_contexts.extend(times)

    def _parse_rating_column(
        self, column: tuple[list[str], Rows] | None
    ) -> tuple[Floats, Mask, Mask]:
        texts, codes = column or ([""], np.zeros(len(self._rows), np.int32))
        values, causes = np.full(len(texts), np.nan, np.float32), {}
        is_star_scale = np.zeros(len(texts), bool)
        for code, text in enumerate(texts):
            try:
                values[code], is_star_scale[code] = parse_rating(text)
            except CellParseError as error:
                causes[code] = str(error)
        return (
            values[codes],
            is_star_scale[codes],
            self._reject_invalid_rows(causes, codes, "rating"),
        )

    def _validate_ids(self, role: str, ids: Sequence[str], codes: Rows) -> Mask:
        causes = {
            code: f"The {role} is {'missing' if is_blank(text) else 'too long'}."
            for code, text in enumerate(ids)
            if is_blank(text) or len(text) > _MAX_ID_LENGTH
        }
        return self._reject_invalid_rows(causes, codes, role)

    def _reject_invalid_rows(self, causes: dict[int, str], codes: Rows, role: str) -> Mask:
        is_invalid = np.isin(codes, list(causes))
        for index in np.flatnonzero(is_invalid):
            self._add_problem(self._rows[index], role, causes[codes[index]], skipped=True)
        return ~is_invalid

    def _add_problem(self, row: int, role: str, cause: str, skipped: bool) -> None:
        column = self._header[self._roles.index(role)]
        self._problems.append(ImportProblem(self._table.label, row, column, cause, skipped))

    def _encode_contexts(
        self, texts: dict[int, tuple[list[str], Rows]]
    ) -> tuple[Rows, list[dict[str, str]]]:
        codes, distinct = (
            self._time_contexts.codes,
            [dict(pairs) for pairs in self._time_contexts.code_by_value],
        )
        for column, (values, value_codes) in texts.items():
            if self._roles[column] == "context":
                name = self._header[column]
                pairs = codes.astype(np.int64) * len(values) + value_codes
                pairs, codes = np.unique(pairs, return_inverse=True)
                distinct = [
                    distinct[old] | ({} if is_blank(values[new]) else {name: values[new]})
                    for old, new in zip(*divmod(pairs, len(values)), strict=True)
                ]
        try:
            return codes.astype(np.int32), list(map(normalize_context, distinct))
        except ValueError as error:
            raise InvalidInputError(
                f'{error}. Leave a column out with --map "Column=ignore".'
            ) from None


def _is_context_column(values: Sequence[str], codes: Rows, users: Rows, dishes: Rows) -> bool:
    """Return whether a column has few, recurring values that vary within users and dishes."""

    def has_variation_within(rows: Rows) -> bool:
        latest = np.zeros(rows.max() + 1, codes.dtype)
        latest[rows[filled]] = codes[filled]
        return bool((latest[rows] != codes)[filled].mean() >= _MIN_VARIATION)

    filled = ~np.array(list(map(is_blank, values)), bool)[codes]
    has_few_values = 1 < len(values) <= min(_MAX_CONTEXT_VALUES, filled.sum() / _MIN_ROWS_PER_VALUE)
    return bool(has_few_values) and has_variation_within(users) and has_variation_within(dishes)
