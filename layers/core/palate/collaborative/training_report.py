"""The results of a training run: each head's held-out error, compared with its baselines."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from palate.collaborative.model import HeadName
from palate.common.base_models import StoredModel
from palate.common.errors import NotFoundError
from palate.storage.snapshots import Snapshot, SnapshotStore

# A file in the model's snapshot.
TRAINING_FILE = "training.json"
_REJECTION_FILE = "crowd/refusal.json"


@dataclass(frozen=True)
class HeadEvaluation:
    """One head's evaluation against its baselines on held-out answers."""

    answers: Annotated[int, Field(description="The number of answers available to this head.")]
    passed: Annotated[bool, Field(description="Whether the head passed validation.")]
    verdict: Annotated[str, Field(description="Why the head passed or failed.")]
    measure: Annotated[str, Field(description="The error metric; empty if not evaluated.")] = ""
    errors: Annotated[
        dict[str, float] | None,
        Field(
            description='The error of the model, under "model", and of each baseline. '
            "Lower is better. Null if the head was not evaluated."
        ),
    ] = None


class TrainingReport(StoredModel):
    """The data size and evaluation results of a training run."""

    format: int = Field(default=1, description="The version of the report's stored format.")
    diners: int = Field(description="The number of diners in the training data.")
    answers: int = Field(
        description="The number of quiz responses and feedback events in the training data."
    )
    trials: dict[HeadName, HeadEvaluation] = Field(
        description="The evaluation of each head, by head name."
    )


class TrainingRejection(StoredModel):
    """A training run that published no model."""

    at: int
    # The id of the model that remained in service.
    kept: str | None
    training: TrainingReport


def read_training_report(snapshot: Snapshot) -> TrainingReport | None:
    """Return the snapshot's report, or None for a model of the first two releases."""
    try:
        return TrainingReport.parse(snapshot.read_text(TRAINING_FILE))
    except NotFoundError:
        return None


def write_rejection(store: SnapshotStore, rejection: TrainingRejection) -> None:
    """Store `rejection`, replacing any earlier one."""
    store.blob_store.write(_REJECTION_FILE, rejection.model_dump_json().encode())


def read_latest_rejection(store: SnapshotStore) -> TrainingRejection | None:
    """Return the latest rejected training run, or None."""
    text = store.blob_store.read(_REJECTION_FILE)
    return TrainingRejection.parse(text) if text else None
