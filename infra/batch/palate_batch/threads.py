"""Thread pool helpers. Decoders, the model and the stores all release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

# For CPU-bound work, and for disk or network I/O.
CPU_THREAD_COUNT = min(8, os.cpu_count() or 1)
IO_THREAD_COUNT = 8
# For a backup or restore, which only waits on the stores.
STORAGE_THREAD_COUNT = 16

T = TypeVar("T")
R = TypeVar("R")


@contextmanager
def create_thread_pool(thread_count: int) -> Iterator[ThreadPoolExecutor]:
    """Create a pool that cancels its queued work on an error or Ctrl-C."""
    pool = ThreadPoolExecutor(thread_count)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def iter_ordered_results(
    futures: Iterable[Future[T]], thread_count: int = IO_THREAD_COUNT
) -> Iterator[T]:
    """Yield results in order, with a bounded number of pending futures to limit memory."""
    pending: deque[Future[T]] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) > 2 * thread_count:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def map_concurrently(
    function: Callable[[T], R], items: Iterable[T], is_shared: bool = True
) -> Iterator[R]:
    """Yield `function(item)` for each item, in order.

    `items` is iterated on the calling thread. The calls run there too unless `is_shared`, which
    states that `function` is thread-safe.
    """
    thread_count = STORAGE_THREAD_COUNT if is_shared else 1
    if thread_count == 1:
        yield from map(function, items)
        return
    with create_thread_pool(thread_count) as pool:
        yield from iter_ordered_results(
            (pool.submit(function, item) for item in items), thread_count
        )
