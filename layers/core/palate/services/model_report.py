"""Report how the published collaborative model compares with its baselines."""

from datetime import datetime

from pydantic import Field

from palate.collaborative.model import CollaborativeManifest, HeadName, create_collaborative_store
from palate.collaborative.training_report import (
    TrainingReport,
    read_latest_rejection,
    read_training_report,
)
from palate.common.base_models import FrozenModel
from palate.storage.blobs import BlobStore
from palate.storage.snapshots import Snapshot, parse_snapshot_time


class ServedModel(FrozenModel):
    """The published collaborative model."""

    id: str = Field(description="The snapshot's id.")
    trained_at: datetime = Field(description="When the model was trained.")
    heads: tuple[HeadName, ...] = Field(description="The heads that passed their evaluation.")
    knows_tastes: bool = Field(description="Whether it tells diners apart, and not only dishes.")
    training: TrainingReport | None = Field(
        description="The training report. Null if an earlier release trained the model."
    )


class RejectedTrainingRun(FrozenModel):
    """A training run that published no model."""

    at: datetime = Field(description="When the run took place.")
    training: TrainingReport = Field(description="The run's training report.")


class CollaborativeModelReport(FrozenModel):
    """The published model and the latest rejected run.

    A trial's `errors` are measured on held-out answers, the model's under `model`. Lower is better.
    """

    model: ServedModel | None = Field(description="Null until `palate train` publishes one.")
    refused: RejectedTrainingRun | None = Field(
        description="The latest run, if it published nothing."
    )


def build_model_report(files: BlobStore) -> CollaborativeModelReport:
    """Build the report from snapshot metadata, without reading the model's columns."""
    store, model, rejected_run = create_collaborative_store(files), None, None
    if pointer := store.read_pointer():
        snapshot = Snapshot(store, pointer.current)
        manifest = snapshot.read_metadata(CollaborativeManifest)
        model = ServedModel(
            id=snapshot.id,
            trained_at=parse_snapshot_time(snapshot.id),
            heads=manifest.heads,
            knows_tastes=manifest.knows_tastes,
            training=read_training_report(snapshot),
        )
    rejection = read_latest_rejection(store)
    if rejection and rejection.kept == (model and model.id):
        rejected_run = RejectedTrainingRun(at=rejection.at, training=rejection.training)
    return CollaborativeModelReport(model=model, refused=rejected_run)
