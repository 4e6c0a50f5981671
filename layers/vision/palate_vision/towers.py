"""Fetch and load an installation's image tower, once per process."""

from palate.common.errors import NotFoundError, UnavailableError
from palate.image_model.model import get_tower_path
from palate.storage.blobs import BlobStore
from palate_vision.encoder import ImageEncoder

# At most one, since each takes some hundred MB of memory.
_loaded: dict[str, ImageEncoder] = {}


def load_image_encoder(files: BlobStore, tower: str) -> ImageEncoder:
    """Return the encoder for `tower`, and release any other that is loaded."""
    if tower not in _loaded:
        for previous_tower in _loaded:
            files.release(get_tower_path(previous_tower))
        _loaded.clear()
        try:
            graph = files.get_local_path(get_tower_path(tower))
        except NotFoundError:
            # Diners may see this error, so it is not a 404 and names no directory.
            raise UnavailableError(
                "The photo model has lost its image tower. Run `palate photo-model install`."
            ) from None
        _loaded[tower] = ImageEncoder(graph)
    return _loaded[tower]
