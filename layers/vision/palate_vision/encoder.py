"""Run the image model, which maps a decoded photo to a unit vector."""

import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from palate.common.errors import UnavailableError
from palate_vision.extras import require_extra

NO_MODEL_HINT = "`palate catalog import --no-photo-model` does without it."


def require_photos_extra() -> AbstractContextManager[None]:
    """Return a context manager for imports that need the `photos` extra."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read once, when onnxruntime is imported.
    return require_extra("photos", NO_MODEL_HINT)


def create_inference_session(graph: Path | bytes) -> Any:
    """Create a single-threaded onnxruntime CPU session for `graph`."""
    with require_photos_extra():
        import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class ImageEncoder:
    """A thread-safe image encoder. Throughput is highest with one concurrent call per core."""

    def __init__(self, graph: Path) -> None:
        try:
            self._session = create_inference_session(graph)
        except UnavailableError:
            raise
        except Exception as error:  # onnxruntime's errors share no base class.
            raise UnavailableError(
                f"The photo model in {graph} does not load ({error}). "
                "Delete that file to have it built again."
            ) from error
        self._input_size: int = self._session.get_inputs()[0].shape[0]

    def resize_to_input(self, image: Image.Image) -> Image.Image:
        """Resize `image` to the model's square input, without cropping, as in its training."""
        return image.resize((self._input_size, self._input_size), Image.Resampling.BILINEAR)

    def encode(self, image: Image.Image) -> NDArray[np.float32]:
        """Return the unit-length embedding of `image`."""
        pixels = np.asarray(self.resize_to_input(image))
        vector: NDArray[np.float32] = self._session.run(None, {"pixels": pixels})[0]
        return vector
