"""What is stored of a diner's photos: an upload count, and the embeddings of liked photos."""

import base64
from typing import Self

import numpy as np

from palate.common.arrays import Floats, normalize_rows
from palate.common.base_models import FrozenModel, StoredModel
from palate.models.image_prediction import ImagePrediction

# Each takes just over 1 KB, which every request of this diner reads.
MAX_LIKED_PHOTOS = 16
_MAX_STORED_LABELS = 3


class LikedPhoto(FrozenModel):
    """The embedding and best labels of a photo that the diner liked. The image is not stored."""

    # The content hash of the file, by which a retry is known.
    id: str
    at: int
    labels: dict[str, float]
    tower: str
    # The tower's vector, a signed byte a number, in base64. It fits any later catalog.
    vector: str

    @classmethod
    def from_prediction(cls, photo_id: str, prediction: ImagePrediction, now: float) -> Self:
        """Quantise `prediction` for storage."""
        quantised = np.round(
            prediction.embedding * 127 / np.abs(prediction.embedding).max()
        ).astype(np.int8)
        best = list(prediction.labels.items())[:_MAX_STORED_LABELS]
        return cls(
            id=photo_id,
            at=int(now),
            labels={name: round(chance, 3) for name, chance in best},
            tower=prediction.tower,
            vector=base64.b64encode(quantised.tobytes()).decode(),
        )

    @property
    def embedding(self) -> Floats:
        """The stored vector as unit-length floats."""
        quantised = np.frombuffer(base64.b64decode(self.vector), np.int8)
        return np.asarray(normalize_rows(quantised[None].astype(np.float32))[0])


class DailyUploadCount(StoredModel):
    """The number of uploads on the latest day with any; `day` counts from the epoch."""

    day: int = 0
    sent: int = 0

    def get_upload_count(self, day: int) -> int:
        """Return the number of uploads on `day`."""
        # A clock that is a little behind must not start yesterday again.
        return self.sent if day <= self.day else 0

    def record_upload(self, day: int) -> Self:
        """Return a copy that counts one more upload on `day`."""
        return self.model_copy(
            update={"day": max(day, self.day), "sent": self.get_upload_count(day) + 1}
        )


class DinerPhotos(DailyUploadCount):
    """A diner's upload count and liked photos."""

    # The oldest first.
    liked: tuple[LikedPhoto, ...] = ()

    def add_liked_photo(self, photo: LikedPhoto) -> "DinerPhotos":
        """Return a copy with `photo` added, dropping the oldest beyond the limit."""
        if any((old.id, old.tower) == (photo.id, photo.tower) for old in self.liked):
            return self
        others = [old for old in self.liked if old.id != photo.id]
        return self.model_copy(update={"liked": (*others, photo)[-MAX_LIKED_PHOTOS:]})

    def remove_liked_photo(self, photo_id: str) -> "DinerPhotos":
        """Return a copy without that photo."""
        liked = tuple(photo for photo in self.liked if photo.id != photo_id)
        return self.model_copy(update={"liked": liked})
