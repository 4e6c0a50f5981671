"""A cache of embeddings keyed by photo content, so that no photo is embedded twice."""

import numpy as np

from palate.catalog.photos import get_vector_cache_key
from palate.common.arrays import Floats
from palate.storage.blobs import BlobStore


def read_cached_vector(files: BlobStore, tower: str, photo_id: str) -> Floats | None:
    """Return the cached embedding of a photo under the image model `tower`, or None."""
    stored = files.read(get_vector_cache_key(tower, photo_id))
    return np.frombuffer(stored, "<f4") if stored else None


def write_cached_vector(files: BlobStore, tower: str, photo_id: str, vector: Floats) -> None:
    """Cache a photo's embedding as little-endian float32."""
    files.write(get_vector_cache_key(tower, photo_id), vector.astype("<f4").tobytes())
