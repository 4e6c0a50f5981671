"""The errors whose messages are shown to users."""


class PalateError(Exception):
    """An expected failure. Handlers and commands show its message unchanged."""


class InvalidInputError(PalateError):
    """The request or file is invalid."""


class TooLargeError(InvalidInputError):
    """The input exceeds a documented limit."""


class UnauthenticatedError(PalateError):
    """The credential is missing, unknown or expired."""


class ForbiddenError(PalateError):
    """The credential's kind or owner is not authorised for the operation."""


class NotFoundError(PalateError):
    """There is no such diner, dish or file."""


class UnknownVenueError(NotFoundError):
    """No venue has the given id."""

    def __init__(self, venue_id: str) -> None:
        super().__init__(f"There is no venue with the id {venue_id[:80]!r}.")


class ConflictError(PalateError):
    """The request conflicts with the current state."""


class QuotaExceededError(PalateError):
    """The same request will work again in `retry_after` seconds."""

    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class UnavailableError(PalateError):
    """Palate cannot answer yet; the same request may work later."""
