"""Read input files and directories, and report their columns and problems."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from palate_batch.importers import ImportProblem
from palate_batch.photos.local_photos import LabelledPhotos, embed_labelled_photos
from palate_batch.photos.model import SiglipModel
from palate_batch.ratings.options import RatingsReadOptions
from palate_cli.terminal import (
    MAX_LISTED_ITEMS,
    format_count,
    format_list,
    print_message,
    track_progress,
)

if TYPE_CHECKING:
    from palate_batch.ratings.table import RatingsTable

# Tells a script that the command worked, but without some rows or photos.
EXIT_PARTIAL_SUCCESS = 3


def describe_columns(columns: Mapping[str, str | None], example: str = "field") -> Iterator[str]:
    """Yield the mapped and the ignored columns. `example` is the field in the `--map` hint."""
    if mapped := [f"{name} -> {field}" for name, field in columns.items() if field]:
        yield f"Columns: {', '.join(mapped)}"
    if ignored := [name for name, field in columns.items() if not field]:
        yield f'Ignored columns: {", ".join(ignored)}. To use one, pass --map "Column={example}".'


def describe_problems(
    problems: Sequence[ImportProblem], max_items: int | None = MAX_LISTED_ITEMS
) -> Iterator[str]:
    """Yield the ignored values and the skipped rows, up to `max_items` of each."""
    ignored_values = [problem for problem in problems if not problem.skipped]
    yield from format_list(
        f"{format_count(len(ignored_values), 'value')} set aside:", ignored_values, max_items
    )
    skipped = [problem for problem in problems if problem.skipped]
    yield from format_list(f"{format_count(len(skipped), 'row')} skipped:", skipped, max_items)


def get_exit_code(problems: Sequence[ImportProblem]) -> int:
    """Return `EXIT_PARTIAL_SUCCESS` if any row was skipped, and otherwise 0."""
    return EXIT_PARTIAL_SUCCESS if any(problem.skipped for problem in problems) else 0


def read_ratings_table(file: Path, options: RatingsReadOptions) -> "RatingsTable":
    """Read a ratings file, and report its row count and columns."""
    # Deferred: it needs the `train` extra, which the caller has checked for.
    from palate_batch.ratings.table import read_ratings

    table = read_ratings(file, options)
    print_message(f"Read {format_count(len(table.ratings), 'row')}.")
    print_message(*describe_columns(table.columns, example="context"), *table.notices)
    return table


def read_labelled_photos(dishes: dict[str, list[Path]], model: SiglipModel) -> LabelledPhotos:
    """Embed each dish's photos, and report those that were skipped."""
    photos = embed_labelled_photos(dishes, model, track_progress)
    print_message(
        *format_list(
            f"{format_count(len(photos.problems), 'photo')} skipped:", photos.problems, None
        )
    )
    return photos
