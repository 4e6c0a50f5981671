"""The stored and served FoodDist model: a food filter and label classifier on a frozen tower."""

from typing import NamedTuple, Self

import numpy as np

from palate.catalog.photos import compute_content_hash
from palate.common.arrays import Floats, find_smallest_indices, normalize_rows
from palate.common.base_models import StoredModel
from palate.image_model.food_filter import ContrastClassifier, FoodFilter
from palate.models.image_prediction import ImagePrediction
from palate.storage.blobs import BlobStore
from palate.storage.snapshots import Snapshot, SnapshotStore

# SigLIP 2's scale factor from cosine similarity to logit.
LOGIT_SCALE = 112.0
# A head vector is the label probabilities raised to this power, normalized to unit length.
PROBABILITY_EXPONENT = 0.75
MAX_LABELS = 5


class LabelClassifier(NamedTuple):
    """A linear layer with one output per label. If untrained, it holds their text embeddings."""

    names: tuple[str, ...]
    weights: Floats
    bias: Floats

    @classmethod
    def from_text_vectors(cls, names: tuple[str, ...], text_vectors: Floats) -> Self:
        """Create a zero-shot classifier from one text embedding per name."""
        return cls(names, LOGIT_SCALE * text_vectors.T, np.zeros(len(names), np.float32))

    def compute_logits(self, embeddings: Floats) -> Floats:
        """Return the label logits of each image embedding."""
        return embeddings @ self.weights + self.bias


def compute_softmax(logits: Floats) -> Floats:
    """Return the softmax of `logits` over the last axis."""
    exponentials = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(exponentials / exponentials.sum(axis=-1, keepdims=True))


def compute_head_vectors(logits: Floats) -> Floats:
    """Return unit vectors that are close for similar labels, regardless of plating or light."""
    return normalize_rows(compute_softmax(PROBABILITY_EXPONENT * logits))


class ImageModelManifest(StoredModel):
    """The metadata of an image model snapshot."""

    tower: str
    labels: tuple[str, ...]
    # The number of photos that the head was trained on, or 0 without a trained head.
    trained_on: int


class FoodDist(NamedTuple):
    """The classifiers that are applied to the embeddings of the image tower named `tower`."""

    tower: str
    food_filter: FoodFilter
    label_classifier: LabelClassifier
    training_photo_count: int = 0

    @property
    def embedding_space(self) -> str:
        """An identifier that is equal for models whose vectors are comparable."""
        if not self.training_photo_count:
            return self.tower
        return f"{self.tower}-head-{compute_content_hash(self.label_classifier.bias.tobytes())[:8]}"

    @classmethod
    def open(cls, snapshot: Snapshot) -> "FoodDist":
        """Load the model from `snapshot`."""
        manifest, read_column = snapshot.read_metadata(ImageModelManifest), snapshot.read_column
        food_filter = FoodFilter._make(
            ContrastClassifier._make(
                read_column(f"{name}_{field}") for field in ContrastClassifier._fields
            )
            for name in FoodFilter._fields
        )
        label_classifier = LabelClassifier(
            manifest.labels, read_column("weights"), read_column("bias")
        )
        return FoodDist(manifest.tower, food_filter, label_classifier, manifest.trained_on)

    def write(self, blob_store: BlobStore) -> str:
        """Write a snapshot and return its id. The tower is stored separately, to be shared."""
        return create_image_model_store(blob_store).write(
            self._build_manifest(), self._to_columns().items(), {}
        )

    def is_equal_to(self, other: "FoodDist") -> bool:
        """Return whether both models have the same manifest and parameters."""
        return self._build_manifest() == other._build_manifest() and all(
            map(np.array_equal, self._to_columns().values(), other._to_columns().values())
        )

    def predict(self, embedding: Floats) -> ImagePrediction:
        """Classify one photo from its tower `embedding`. A non-food photo gets no labels."""
        is_food, logits = (
            bool(self.food_filter.is_food(embedding)),
            self.label_classifier.compute_logits(embedding),
        )
        probabilities = compute_softmax(logits)
        top_indices = find_smallest_indices(-logits, MAX_LABELS if is_food else 0)
        labels = {
            self.label_classifier.names[index]: float(probabilities[index]) for index in top_indices
        }
        vector = compute_head_vectors(logits[None])[0] if self.training_photo_count else embedding
        return ImagePrediction(is_food, labels, vector, self.tower, embedding)

    def _build_manifest(self) -> ImageModelManifest:
        return ImageModelManifest(
            tower=self.tower,
            labels=self.label_classifier.names,
            trained_on=self.training_photo_count,
        )

    def _to_columns(self) -> dict[str, Floats]:
        return {"weights": self.label_classifier.weights, "bias": self.label_classifier.bias} | {
            f"{name}_{field}": array
            for name, contrast in self.food_filter._asdict().items()
            for field, array in contrast._asdict().items()
        }


def create_image_model_store(blob_store: BlobStore) -> SnapshotStore:
    """Create the store of image model snapshots in `blob_store`."""
    return SnapshotStore(blob_store, "photo-model", FoodDist.open)


def get_tower_path(tower: str) -> str:
    """Return the blob key of the image tower's ONNX graph."""
    return f"photo-model/towers/{tower}/image.onnx"
