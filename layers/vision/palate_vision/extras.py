"""Errors for missing optional dependencies. This is the lowest layer that has one."""

from collections.abc import Iterator
from contextlib import contextmanager

from palate.common.errors import UnavailableError


@contextmanager
def require_extra(extra: str, workaround: str = "") -> Iterator[None]:
    """Turn an `ImportError` into an `UnavailableError` that says how to install `extra`."""
    try:
        yield
    except ImportError as error:
        # Always name a source: the bare name would install any registry package called "palate".
        raise UnavailableError(
            f"This needs Palate's `{extra}` extra ({error}). In a checkout, run `make install`. "
            "Otherwise install again from the same wheel or git URL: "
            f"`pip install 'WHEEL[{extra}]'` or `pip install 'palate[{extra}] @ git+URL'`. "
            f"{workaround}".rstrip()
        ) from error
