"""Install, train and roll back the photo model that an installation serves."""

from collections.abc import Sequence

from palate.image_model.model import FoodDist, create_image_model_store, get_tower_path
from palate.storage.blobs import BlobStore
from palate.storage.faults import DamagedSnapshotError
from palate.storage.snapshots import Snapshot
from palate_batch.photos.head import train_head
from palate_batch.photos.local_photos import LabelledPhotos
from palate_batch.photos.model import SiglipModel
from palate_batch.photos.zero_shot import build_food_gate, build_zero_shot_classifier
from palate_batch.progress import ProgressTracker, ignore_progress
from palate_batch.publisher import SnapshotPublisher
from palate_batch.repair import is_intact, repair_metadata, restore_text_files


def build_zero_shot_model(
    files: BlobStore,
    model: SiglipModel,
    names: Sequence[str],
    track: ProgressTracker = ignore_progress,
) -> FoodDist:
    """Build a photo model that labels photos from the text embeddings of `names`."""
    return FoodDist(
        model.name,
        build_food_gate(model, files, track),
        build_zero_shot_classifier(model, names, track),
    )


def train_photo_model(
    files: BlobStore,
    model: SiglipModel,
    photos: LabelledPhotos,
    track: ProgressTracker = ignore_progress,
) -> FoodDist:
    """Build a photo model whose classifier is trained on `photos`."""
    untrained = build_zero_shot_model(files, model, photos.names, track)
    classifier = train_head(untrained.label_classifier, photos.vectors, photos.classes, track=track)
    return untrained._replace(label_classifier=classifier, training_photo_count=len(photos.vectors))


def publish_model(files: BlobStore, model: SiglipModel, new_model: FoodDist) -> str:
    """Publish `new_model`, and return its snapshot id.

    Publishing an identical model changes nothing, and preserves the rollback target.
    """
    snapshot_store = create_image_model_store(files)
    repair_metadata(snapshot_store)
    publisher = SnapshotPublisher(snapshot_store)
    store_tower(files, model)
    current = publisher.current if publisher.current and is_intact(publisher.current) else None
    if current and FoodDist.open(current).is_equal_to(new_model):
        return current.id
    snapshot_id = new_model.write(files)
    if current:
        publisher.push_snapshot(snapshot_id)
    else:
        publisher.replace(snapshot_id)
    return snapshot_id


def rollback_photo_model(files: BlobStore) -> Snapshot:
    """Publish the previous photo model, if it is intact, and return its snapshot."""
    snapshot_store = create_image_model_store(files)
    repair_metadata(snapshot_store)
    publisher = SnapshotPublisher(snapshot_store)
    previous = publisher.require_previous()
    restore_text_files(snapshot_store, previous.id)
    if not is_intact(previous):
        raise DamagedSnapshotError(
            f"The earlier photo model {previous.id} is damaged, so it was not published. "
            "Run `palate photo-model install` or `palate photo-model train` instead."
        )
    publisher.pop_snapshot(previous.id)
    return previous


def store_tower(files: BlobStore, model: SiglipModel) -> None:
    """Copy the image tower's graph to `files`, unless it is already there."""
    name = get_tower_path(model.name)
    if name not in files.list_names(name.rpartition("/")[0] + "/"):
        _ = model.encoder  # A graph that does not load must not reach the functions.
        with model.graph_path.open("rb") as graph:
            files.write_stream(name, graph)
