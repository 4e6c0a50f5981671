"""Store the thumbnails and vectors of photo files, without computing anything twice.

The blob store holds these files, written in this order so that a run may stop at any point:

    photos/<id>.webp                        the thumbnail
    photo-cache/v1/sources/<source hash>    the id of the thumbnail made from that file
    photo-cache/v1/vectors/<model>/<id>     its vector, as little-endian float32
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from threading import Lock, Semaphore
from typing import TypeVar

from PIL import Image

from palate.catalog.photos import compute_content_hash, get_thumbnail_key
from palate.common.arrays import Floats
from palate.common.errors import InvalidInputError
from palate.storage.blobs import BlobStore
from palate_batch.photos.model import SiglipModel
from palate_batch.threads import (
    CPU_THREAD_COUNT,
    IO_THREAD_COUNT,
    create_thread_pool,
    iter_ordered_results,
)
from palate_vision.cache import read_cached_vector, write_cached_vector
from palate_vision.decode import decode_image
from palate_vision.encoder import ImageEncoder
from palate_vision.thumbnail import create_thumbnail

# A file of this size is no larger than the pixels that the model takes from it.
_MAX_INLINE_FILE_BYTES = 150_000

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class PreparedPhoto:
    """A photo whose thumbnail is stored, with its embedding."""

    id: str
    # Of unit length; None without a model.
    vector: Floats | None
    # Whether the model ran for this photo, rather than the cache answering.
    embedded: bool


@dataclass(frozen=True)
class _PendingPhoto:
    id: str
    # The original, not the thumbnail: WebP's smoothing moves a vector as far as cosine 0.9.
    image: Image.Image
    # The file, if it is small.
    content: bytes | None


# Given a photo's id, image and small file: what to run in place of the model, if anything.
EmbeddingDelegate = Callable[[str, Image.Image, bytes | None], Callable[[], PreparedPhoto] | None]


def prepare_photos(
    sources: Sequence[Callable[[], bytes]],
    files: BlobStore,
    model: SiglipModel | None,
    delegate: EmbeddingDelegate | None = None,
) -> Iterator[PreparedPhoto | InvalidInputError]:
    """Yield a photo or an error for each source, in order. Only model and store errors raise."""
    if not sources:
        return
    cache = _PhotoCache(files, model.name if model else None)

    def submit_embedding(
        photo: PreparedPhoto | InvalidInputError | _PendingPhoto,
    ) -> Future[PreparedPhoto | InvalidInputError]:
        if not isinstance(photo, _PendingPhoto):
            return _create_completed_future(photo)
        assert model
        if delegate and (delegated_task := delegate(photo.id, photo.image, photo.content)):
            return readers.submit(delegated_task)
        # The model loads here, on the caller's thread, where Ctrl-C can stop its download.
        return embedders.submit(cache.embed, photo, model.name, model.encoder)

    with (
        create_thread_pool(CPU_THREAD_COUNT) as embedders,
        create_thread_pool(IO_THREAD_COUNT) as readers,
    ):
        stored = iter_ordered_results(readers.submit(cache.store, source) for source in sources)
        yield from iter_ordered_results(map(submit_embedding, stored))


def _create_completed_future(result: T) -> Future[T]:
    future: Future[T] = Future()
    future.set_result(result)
    return future


class _PhotoCache:
    """The two steps for each photo, each skipped if the blob store holds its result."""

    def __init__(self, files: BlobStore, model_name: str | None) -> None:
        self._files = files
        self._model_name = model_name
        # Any number of threads may wait for sources, but decoding uses memory, so only one per core
        # decodes.
        self._decode_semaphore = Semaphore(CPU_THREAD_COUNT)
        # Dishes that share a photo take the same lock, so that it is embedded once.
        self._locks = [Lock() for _ in range(256)]

    def store(
        self, source: Callable[[], bytes]
    ) -> PreparedPhoto | InvalidInputError | _PendingPhoto:
        """Read a photo and store its thumbnail. Invalid input is returned as an error."""
        try:
            return self._store_thumbnail(source())
        except InvalidInputError as error:
            # A copy, since the caller may keep it, and a traceback would retain the file's bytes.
            return type(error)(*error.args)

    def embed(self, photo: _PendingPhoto, tower: str, encoder: ImageEncoder) -> PreparedPhoto:
        """Embed `photo` and cache the vector, unless another thread has done so."""
        with self._locks[int(photo.id[:2], 16)]:
            if cached := self._get_cached_photo(photo.id):
                return cached
            vector = encoder.encode(photo.image)
            write_cached_vector(self._files, tower, photo.id, vector)
        return PreparedPhoto(photo.id, vector, embedded=True)

    def _store_thumbnail(self, content: bytes) -> PreparedPhoto | _PendingPhoto:
        source_hash = compute_content_hash(content)
        source_file = f"photo-cache/v1/sources/{source_hash}"
        record = self._files.read(source_file)
        # Without a record, this may be one of our thumbnails, whose hash is its id.
        photo_id = record.decode() if record else source_hash
        original = content if len(content) <= _MAX_INLINE_FILE_BYTES else None
        if self._files.read(get_thumbnail_key(photo_id)):
            return self._get_cached_photo(photo_id) or _PendingPhoto(
                photo_id, self._decode(content), original
            )
        image = self._decode(content)
        thumbnail = create_thumbnail(image, content)
        photo_id = compute_content_hash(thumbnail)
        self._files.write(get_thumbnail_key(photo_id), thumbnail)
        self._files.write(source_file, photo_id.encode())
        return self._get_cached_photo(photo_id) or _PendingPhoto(photo_id, image, original)

    def _decode(self, content: bytes) -> Image.Image:
        with self._decode_semaphore:
            return decode_image(content)

    def _get_cached_photo(self, photo_id: str) -> PreparedPhoto | None:
        """Return the prepared photo, or None if it still has to be embedded."""
        if self._model_name is None:
            return PreparedPhoto(photo_id, None, embedded=False)
        vector = read_cached_vector(self._files, self._model_name, photo_id)
        return None if vector is None else PreparedPhoto(photo_id, vector, embedded=False)
