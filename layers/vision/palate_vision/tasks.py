"""The queue message with which an import sends a photo to the embedding function."""

from typing import Annotated

from pydantic import ConfigDict, StringConstraints

from palate.common.base_models import FrozenModel
from palate.storage.blobs import BlobStore
from palate_vision.cache import write_cached_vector
from palate_vision.decode import decode_image
from palate_vision.towers import load_image_encoder


class EmbeddingTask(FrozenModel):
    """A request to embed one photo."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    # These two fields become parts of file names.
    tower: Annotated[str, StringConstraints(pattern=r"^[a-z0-9-]{1,64}$")]
    photo_id: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]
    # The photo travels in the message, so that nothing is left behind to clean up.
    content: bytes

    def execute(self, files: BlobStore) -> None:
        """Embed the photo and cache its vector. It is safe to run twice, or after a timeout."""
        vector = load_image_encoder(files, self.tower).encode(decode_image(self.content))
        write_cached_vector(files, self.tower, self.photo_id, vector)
