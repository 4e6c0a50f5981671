"""The results of reading a catalog: dishes, problems and notices."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from palate.models.dish import Dish

# Returns a photo's content. It is thread-safe, and raises `InvalidInputError` with the cause.
PhotoSource = Callable[[], bytes]


@dataclass(frozen=True, slots=True)
class DishEntry:
    """An imported dish, with its source location and its photo."""

    dish: "Dish"
    # The source location, such as "menu.csv, row 7".
    location: str
    photo: PhotoSource | None = None


@dataclass(frozen=True, slots=True)
class ImportProblem:
    """An error in one file, row or cell of an import."""

    file: str
    # None where the file holds one dish.
    row: int | None
    column: str | None
    cause: str
    # True if the dish was skipped, False if only a value was discarded.
    skipped: bool

    def __str__(self) -> str:
        column = f', column "{self.column}"' if self.column else ""
        return f"{format_location(self.file, self.row)}{column}: {self.cause}"


@dataclass
class CatalogReadResult:
    """The dishes of a catalog source, and the diagnostics from reading it."""

    entries: list[DishEntry] = field(default_factory=list)
    problems: list[ImportProblem] = field(default_factory=list)
    # The interpretation of each column, or None if it was ignored.
    columns: dict[str, str | None] = field(default_factory=dict)
    # Messages about the catalog as a whole.
    notices: list[str] = field(default_factory=list)


def format_location(file: str, row: int | None) -> str:
    """Format a source location, such as "menu.csv, row 7"."""
    return file if row is None else f"{file}, row {row}"
