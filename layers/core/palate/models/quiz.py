"""A quiz as it is stored: what was shown and what was picked, the same for every engine."""

import base64
import struct
from collections.abc import Iterable
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, PlainSerializer

from palate.common.base_models import StoredModel


def _pack_keys(keys: tuple[int, ...]) -> str:
    return base64.b64encode(struct.pack(f"<{len(keys)}Q", *keys)).decode()


def _unpack_keys(value: Any) -> Any:
    if isinstance(value, str):
        return [key for (key,) in struct.iter_unpack("<Q", base64.b64decode(value))]
    return value


# Packed, a whole quiz stays under the 1 KB that one DynamoDB write unit pays for.
DishKeys = Annotated[tuple[int, ...], BeforeValidator(_unpack_keys), PlainSerializer(_pack_keys)]


class QuizAnswer(NamedTuple):
    """The dishes of one question and the diner's picks. It is stored as a tuple."""

    shown: DishKeys
    # Bit i is set if the diner picked `shown[i]`.
    picks: int
    # How long the question was open, in tenths of a second; 0 where that is not known.
    tenths: int = 0

    @property
    def liked(self) -> tuple[int, ...]:
        """The keys of the picked dishes."""
        return tuple(key for index, key in enumerate(self.shown) if self.picks >> index & 1)


def list_shown_keys(answers: Iterable[QuizAnswer]) -> list[int]:
    """Return the keys of all dishes that these questions showed."""
    return [key for answer in answers for key in answer.shown]


class Quiz(StoredModel):
    """A diner's quiz: the answers so far, and the dishes of the `open` question."""

    format: int = 3
    # Questions are drawn from this seed, so that concurrent requests open the same one.
    seed: int
    answers: tuple[QuizAnswer, ...] = ()
    open: DishKeys = ()
    stopped: bool = False
    # When the latest question was opened, in tenths of a second since the epoch; 0 if not known.
    opened: int = 0
    # The engine's chance that the diner likes a dish among their best ten.
    confidence: float | None = None
    # Whether the remaining questions would change little.
    settled: bool = False
    # The quiz that this one retakes. It is kept until this one ends, for the sake of an undo.
    previous: "Quiz | None" = None

    @property
    def effective(self) -> "Quiz":
        """The quiz whose answers count: `previous`, for as long as this one has none."""
        return self if self.answers or self.previous is None else self.previous

    @property
    def step(self) -> int:
        """The number of the next question, from 1."""
        return len(self.answers) + 1

    @property
    def is_finished(self) -> bool:
        """Whether it has ended, at its last question or early, with at least one answer."""
        return bool(self.answers) and not self.open
