"""Progress reporting for long jobs, independent of the terminal."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

T = TypeVar("T")


class ProgressTracker(Protocol):
    """A callable that passes an iterable through while reporting progress."""

    def __call__(self, items: Iterable[T], total: int | None, description: str) -> Iterable[T]:
        """Yield `items`. `total` is their number, if known."""


def ignore_progress(items: Iterable[T], total: int | None, description: str) -> Iterable[T]:
    """Return `items` without reporting progress."""
    return items
