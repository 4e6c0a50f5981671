"""The training job. Until its last step, it does not change what is served."""

from typing import NamedTuple

from palate.collaborative.interactions import build_interactions
from palate.collaborative.model import HeadName, create_collaborative_store
from palate.collaborative.training_report import (
    TRAINING_FILE,
    HeadEvaluation,
    TrainingRejection,
    TrainingReport,
    write_rejection,
)
from palate.context import AppContext
from palate_batch.progress import ProgressTracker, ignore_progress
from palate_batch.publisher import SnapshotPublisher
from palate_batch.training.history import collect_ratings
from palate_batch.training.model_fitting import fit_collaborative_model
from palate_batch.training.predict import FMConfig
from palate_batch.training.traits import TraitMatrix


class TrainingJobResult(NamedTuple):
    """The published snapshot, the size of the data, and each head's evaluation."""

    # None if nothing was published.
    snapshot: str | None
    diners: int
    answers: int
    trials: dict[HeadName, HeadEvaluation]


def run_training_job(
    app_context: AppContext, fm_config: FMConfig, track: ProgressTracker = ignore_progress
) -> TrainingJobResult:
    """Train on all diners' histories, and publish the model if any head passes validation."""
    snapshot_store = create_collaborative_store(app_context.files)
    publisher = SnapshotPublisher(snapshot_store)
    diners = track(app_context.diners.iter_all(), None, "Diners")
    ratings, dish_keys = collect_ratings(
        build_interactions(diner.quiz.effective.answers, [*past_events, *diner.feedback.recent])
        for diner, past_events in diners
    )
    catalog = app_context.catalog.get()
    traits = TraitMatrix.from_catalog(dish_keys, catalog.dishes if catalog else None)
    model, evaluations = fit_collaborative_model(ratings, dish_keys, traits, fm_config, track)
    report = TrainingReport(diners=ratings.user_count, answers=len(ratings), trials=evaluations)
    snapshot_id = (
        model.write(snapshot_store, {TRAINING_FILE: report.model_dump_json()}) if model else None
    )
    if snapshot_id:
        # No earlier model is kept: it learnt from diners who may have been erased since.
        publisher.replace(snapshot_id)
    else:
        kept_snapshot_id = publisher.current.id if publisher.current else None
        write_rejection(
            snapshot_store,
            TrainingRejection(at=int(app_context.clock()), kept=kept_snapshot_id, training=report),
        )
    return TrainingJobResult(snapshot_id, ratings.user_count, len(ratings), evaluations)
