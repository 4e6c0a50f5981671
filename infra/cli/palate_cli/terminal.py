"""Terminal output: results go to standard output, and everything else to standard error."""

import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")

# A catalog's text must not be able to move the cursor or retitle the window.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PROGRESS_INTERVAL_SECONDS = 5
MAX_LISTED_ITEMS = 10


def print_message(*lines: str) -> None:
    """Print `lines` to standard error, with control characters replaced."""
    for line in lines:
        print(_CONTROL_CHARACTERS.sub("\ufffd", line), file=sys.stderr, flush=True)


def print_result(*lines: str) -> None:
    """Print `lines` to standard output, with control characters replaced."""
    for line in lines:
        print(_CONTROL_CHARACTERS.sub("\ufffd", line))


def print_json(result: Any) -> None:
    """Print `result` to standard output as one line of ASCII JSON."""
    # Deferred: `main` imports this module, and `palate --help` needs no pydantic.
    from pydantic_core import to_json

    print(to_json(result, ensure_ascii=True).decode())


def format_count(number: int, noun: str) -> str:
    """Format `number` with the singular or plural of `noun`, as in "1,200 dishes"."""
    plural = f"{noun}es" if noun.endswith("sh") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def format_list(
    heading: str, items: Sequence[object], max_items: int | None = MAX_LISTED_ITEMS
) -> Iterator[str]:
    """Yield `heading` and up to `max_items` indented items, or nothing if `items` is empty."""
    if items:
        yield heading
        yield from (f"  {item}" for item in items[:max_items])
        if max_items and len(items) > max_items:
            yield f"  ... and {len(items) - max_items:,} more; --json gives them all."


def track_progress(items: Iterable[T], total: int | None, description: str) -> Iterator[T]:
    """Yield `items`, showing a progress bar on a terminal and periodic log lines elsewhere."""
    if sys.stderr.isatty() and total != 0:
        # Deferred: rich is slow to import, and only a terminal needs it.
        from rich.console import Console
        from rich.progress import track as bar

        yield from bar(items, description, total, console=Console(stderr=True), transient=True)
        return
    last_report_time = time.monotonic()
    for done_count, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last_report_time > _PROGRESS_INTERVAL_SECONDS:
            print_message(f"{description}: {done_count:,}" + (f" of {total:,}" if total else ""))
            last_report_time = time.monotonic()
