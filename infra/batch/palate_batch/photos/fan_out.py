"""Hand a large import's photos to the embedding function, by a queue, and wait for the vectors.

The function only fills the cache. What it does not deliver is embedded here, so the catalog is
the same either way.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from io import BytesIO

from botocore.exceptions import BotoCoreError, ClientError
from PIL import Image

from palate.common.arrays import Floats
from palate.common.errors import InvalidInputError
from palate.storage.aws import create_client
from palate.storage.blobs import BlobStore
from palate_batch.photos.jobs import store_tower
from palate_batch.photos.model import SiglipModel
from palate_batch.photos.prepare import PreparedPhoto, prepare_photos
from palate_batch.progress import ProgressTracker
from palate_batch.threads import IO_THREAD_COUNT, create_thread_pool
from palate_vision.cache import read_cached_vector
from palate_vision.tasks import EmbeddingTask

# This many new photos are embedded locally, in the time that the functions take to start.
LOCAL_EMBEDDING_COUNT = 200
# Without a new vector for this long, the rest is embedded here.
IDLE_TIMEOUT_SECONDS = 45.0
POLL_INTERVAL_SECONDS = 2.0


class EmbeddingFanOut:
    """The distributed embedding of one import's photos."""

    def __init__(
        self,
        queue_url: str,
        files: BlobStore,
        model: SiglipModel,
        log_message: Callable[[str], None],
    ) -> None:
        self._queue_url = queue_url
        self._files = files
        self._model = model
        self._log_message = log_message
        self._client = create_client("sqs")
        self._local_ids: set[str] = set()
        self._delegated_ids: set[str] = set()
        # In the order of sending, which is about that of arrival.
        self._sent_ids: list[str] = []
        self._send_error: Exception | None = None

    def prepare(
        self, sources: Sequence[Callable[[], bytes]], track: ProgressTracker
    ) -> list[PreparedPhoto | InvalidInputError]:
        """Return the results of `prepare_photos`, delegating embeddings to the function."""
        prepare = partial(prepare_photos, files=self._files, model=self._model)
        photos = list(track(prepare(sources, delegate=self._route_photo), len(sources), "Photos"))
        vectors = dict(track(self._poll_vectors(), len(self._sent_ids), "Embedded on AWS"))
        missing_indices = []
        for index, photo in enumerate(photos):
            if isinstance(photo, PreparedPhoto) and photo.vector is None:
                photos[index] = replace(photo, vector=vectors.get(photo.id))
                if photo.id not in vectors:
                    missing_indices.append(index)
        if missing_indices:
            cause = self._send_error or "see the stack's log and its FailedPhotoQueue"
            self._log_message(
                f"The embedding function did not deliver {len(missing_indices):,} of the photos "
                f"({cause}). Embedding them here."
            )
        retried = track(
            prepare([sources[index] for index in missing_indices]), len(missing_indices), "Photos"
        )
        for index, photo in zip(missing_indices, retried, strict=True):
            photos[index] = photo
        return photos

    def _route_photo(
        self, photo_id: str, image: Image.Image, original: bytes | None
    ) -> Callable[[], PreparedPhoto] | None:
        if (
            len(self._local_ids) < LOCAL_EMBEDDING_COUNT
            or photo_id in self._local_ids
            or self._send_error
        ):
            self._local_ids.add(photo_id)
            return None
        if photo_id in self._delegated_ids:
            return partial(PreparedPhoto, photo_id, None, embedded=False)
        if not self._delegated_ids:
            self._log_message("Handing the other new photos to the embedding function.")
            store_tower(self._files, self._model)
        self._delegated_ids.add(photo_id)
        return partial(self._send_task, photo_id, image, original)

    def _send_task(self, photo_id: str, image: Image.Image, content: bytes | None) -> PreparedPhoto:
        if content is None:
            # Exactly the pixels that the model sees, which always fit in a message.
            square = BytesIO()
            self._model.encoder.resize_to_input(image).save(square, "PNG", compress_level=1)
            content = square.getvalue()
        task = EmbeddingTask(tower=self._model.name, photo_id=photo_id, content=content)
        try:
            self._client.send_message(QueueUrl=self._queue_url, MessageBody=task.model_dump_json())
        except (BotoCoreError, ClientError) as error:
            self._send_error = error
        else:
            self._sent_ids.append(photo_id)
        return PreparedPhoto(photo_id, None, embedded=True)

    def _poll_vectors(self) -> Iterator[tuple[str, Floats]]:
        pending, last_progress_time = list(self._sent_ids), time.monotonic()
        read_vector = partial(read_cached_vector, self._files, self._model.name)
        with create_thread_pool(IO_THREAD_COUNT) as pool:
            while True:
                missing = []
                for photo_id, vector in zip(pending, pool.map(read_vector, pending), strict=True):
                    if vector is None:
                        missing.append(photo_id)
                    else:
                        last_progress_time = time.monotonic()
                        yield photo_id, vector
                if not missing or time.monotonic() - last_progress_time > IDLE_TIMEOUT_SECONDS:
                    return
                pending = missing
                time.sleep(POLL_INTERVAL_SECONDS)
