"""The photo model, which is downloaded, built and loaded on first use."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from platformdirs import user_cache_path

from palate.catalog.photos import compute_content_hash
from palate.common.arrays import Floats
from palate.common.errors import UnavailableError
from palate.common.settings import Settings
from palate.storage.filesystem import LocalBlobStore
from palate_batch.photos import checkpoint
from palate_batch.photos.checkpoint import (
    TOKENIZER_FILENAME,
    WEIGHTS_FILENAME,
    CheckpointConfig,
    TowerConfig,
)
from palate_batch.progress import ProgressTracker, ignore_progress
from palate_batch.threads import CPU_THREAD_COUNT, create_thread_pool
from palate_vision.encoder import ImageEncoder, require_photos_extra

if TYPE_CHECKING:
    from palate_batch.photos.text_encoder import TextEncoder

# Part of the model's name. Raise it when decoding or a graph changes the vectors.
GRAPH_VERSION = 1


def get_cache_directory() -> Path:
    """Return `PALATE_CACHE_DIR`, or else the user's cache directory for Palate."""
    return (Settings(os.environ).cache_directory or user_cache_path("palate")).expanduser()


class SiglipModel:
    """SigLIP 2, from `directory` or else from the hub. It is not thread-safe."""

    def __init__(self, directory: Path | None, log_message: Callable[[str], None]) -> None:
        self._directory = directory
        self._log_message = log_message

    @cached_property
    def name(self) -> str:
        """An identifier derived from the weights, whatever their source; valid as a file name."""
        config, weights_hash = self._checkpoint
        identity = compute_content_hash(
            f"{weights_hash} {config.vision_config.model_dump_json()}".encode()
        )
        return f"siglip2-v{GRAPH_VERSION}-{identity[:16]}"

    @cached_property
    def graph_path(self) -> Path:
        """The path of the image tower's ONNX graph, which is built on first use."""
        name = f"models/{self.name}.onnx"
        if not (get_cache_directory() / name).is_file():
            # Check the whole extra before the long download.
            with require_photos_extra():
                import onnxruntime  # noqa: F401

                from palate_batch.photos.graph import build_image_graph

            with self._open_weights() as weights:
                self._log_message("Building the photo model for this computer, once.")
                _write_cache_file(
                    name, build_image_graph(weights, self._checkpoint[0].vision_config)
                )
        return get_cache_directory() / name

    @cached_property
    def encoder(self) -> ImageEncoder:
        """The loaded image encoder."""
        return ImageEncoder(self.graph_path)

    def embed_texts(self, texts: Sequence[str], track: ProgressTracker = ignore_progress) -> Floats:
        """Return a unit vector for each text, in the same space as the photos' vectors."""
        names = {text: f"texts/{self.name}/{compute_content_hash(text.encode())}" for text in texts}
        if uncached_texts := [
            text for text, name in names.items() if not (get_cache_directory() / name).is_file()
        ]:
            with create_thread_pool(CPU_THREAD_COUNT) as pool:
                vectors = track(
                    pool.map(self._text_encoder.encode, uncached_texts),
                    len(uncached_texts),
                    "Names",
                )
                for text, vector in zip(uncached_texts, vectors, strict=True):
                    _write_cache_file(names[text], vector.astype("<f4").tobytes())
        return np.stack([np.fromfile(get_cache_directory() / names[text], "<f4") for text in texts])

    @cached_property
    def _text_encoder(self) -> "TextEncoder":
        with require_photos_extra():
            import onnxruntime  # noqa: F401

            from palate_batch.photos.text_encoder import TextEncoder

        tokenizer = self._resolve_checkpoint_file(TOKENIZER_FILENAME)
        with self._open_weights() as weights:
            return TextEncoder(weights, tokenizer, self._checkpoint[0].text_config)

    @cached_property
    def _checkpoint(self) -> tuple[CheckpointConfig, str]:
        if self._directory is None:
            return CheckpointConfig(vision_config=TowerConfig()), checkpoint.HUB_SHA256
        return checkpoint.read_checkpoint_directory(self._directory)

    def _resolve_checkpoint_file(self, name: str) -> Path:
        if self._directory is None:
            return checkpoint.fetch_hub_file(name, self._log_message)
        if not (self._directory / name).is_file():
            raise checkpoint.build_checkpoint_error(self._directory, f"{name} is missing")
        return self._directory / name

    @contextmanager
    def _open_weights(self) -> Iterator[Path]:
        """Yield the weights' path, and translate the errors that incompatible weights cause."""
        from safetensors import SafetensorError

        weights = self._resolve_checkpoint_file(WEIGHTS_FILENAME)
        try:
            yield weights
        except (SafetensorError, TypeError, ValueError) as error:
            raise checkpoint.build_checkpoint_error(weights.parent, str(error)) from error


def _write_cache_file(name: str, content: bytes) -> None:
    with open_cache_store() as cache:
        cache.write(name, content)


@contextmanager
def open_cache_store() -> Iterator[LocalBlobStore]:
    """Yield the user's cache as a blob store, translating `OSError` to `UnavailableError`."""
    try:
        yield LocalBlobStore(get_cache_directory())
    except OSError as error:
        raise UnavailableError(
            f"The photo model cannot keep its files in {get_cache_directory()} ({error.strerror}). "
            "Set PALATE_CACHE_DIR to a folder with room for them."
        ) from error
