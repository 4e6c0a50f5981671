"""Photos outside any catalog: command arguments, and directories of labelled photos."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from palate.catalog.photos import compute_content_hash
from palate.common.arrays import Floats, Rows
from palate.common.errors import InvalidInputError, NotFoundError, TooLargeError
from palate_batch.photos.labels import MAX_LABEL_NAMES, normalize_label
from palate_batch.photos.model import SiglipModel, open_cache_store
from palate_batch.progress import ProgressTracker
from palate_batch.threads import CPU_THREAD_COUNT, create_thread_pool, iter_ordered_results
from palate_vision.cache import read_cached_vector, write_cached_vector
from palate_vision.decode import MAX_BYTES, SUPPORTED_FORMATS, decode_image

_PHOTO_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".heic", ".heif", ".avif", ".gif"}


class LabelledPhotos(NamedTuple):
    """Photo embeddings with their classes, and the problems of skipped photos."""

    names: list[str]
    vectors: Floats
    # Each photo's index in `names`.
    classes: Rows
    problems: list[str]


def embed_files(
    paths: Sequence[Path], embed: Callable[[bytes], Floats]
) -> Iterator[Floats | InvalidInputError]:
    """Yield an embedding or an error for each path, in order, using a thread per core."""

    def embed_file(path: Path) -> Floats | InvalidInputError:
        try:
            with path.open("rb") as file:
                return embed(file.read(MAX_BYTES + 1))
        except InvalidInputError as error:
            # A copy without the traceback, which references the file's bytes.
            return InvalidInputError(*error.args)
        except IsADirectoryError:
            return InvalidInputError(f"The folder holds no {SUPPORTED_FORMATS} photo.")
        except OSError as error:
            return InvalidInputError(f"{error.strerror}.")

    with create_thread_pool(CPU_THREAD_COUNT) as pool:
        yield from iter_ordered_results(pool.submit(embed_file, path) for path in paths)


def find_photo_files(directory: Path) -> list[Path]:
    """Return the photos under `directory`, following symlinks, which data sets often use."""
    photos: list[Path] = []
    for parent, subdirectories, names in os.walk(directory, followlinks=True):
        current_directory = Path(parent)
        ancestors = {
            path.resolve()
            for path in (current_directory, *current_directory.parents)
            if path.is_relative_to(directory)
        }
        subdirectories[:] = (
            name
            for name in filter(_is_visible, subdirectories)
            if (current_directory / name).resolve() not in ancestors
        )
        photos += (current_directory / name for name in filter(_is_visible, names))
    return sorted(path for path in photos if path.suffix.lower() in _PHOTO_SUFFIXES)


def group_photos_by_label(
    directory: Path, log_message: Callable[[str], None]
) -> dict[str, list[Path]]:
    """Return the photo paths of each dish, from the subdirectory with its name."""
    if not directory.is_dir():
        raise NotFoundError(f"{directory} is not a folder.")
    spellings: dict[str, str] = {}
    dishes: dict[str, list[Path]] = {}
    unlabelled_count = 0
    for path in sorted(path for path in directory.iterdir() if _is_visible(path.name)):
        if not path.is_dir():
            unlabelled_count += path.suffix.lower() in _PHOTO_SUFFIXES
        elif photos := find_photo_files(path):
            name = normalize_label(path.name) or path.name
            dishes.setdefault(spellings.setdefault(name.casefold(), name), []).extend(photos)
        else:
            log_message(f"{path} is left out, since it holds no {SUPPORTED_FORMATS} photo.")
    if len(dishes) < 2:
        raise InvalidInputError(
            f"{directory} needs a folder of photos for each of at least two dishes, such as "
            f"{directory / 'pad thai' / '1.jpg'}."
        )
    if spellings.keys() >= {"train", "test"}:
        raise InvalidInputError(
            f"{directory} holds splits, not dishes. Give one of the folders in it."
        )
    if len(dishes) > MAX_LABEL_NAMES:
        raise TooLargeError(
            f"{directory} has {len(dishes):,} dishes, and the limit is {MAX_LABEL_NAMES:,}."
        )
    if unlabelled_count:
        log_message(
            "Photos that are in no dish's folder are left out: "
            f"{unlabelled_count:,} in {directory}."
        )
    return dishes


def embed_files_with_cache(
    paths: Sequence[Path], model: SiglipModel
) -> Iterator[Floats | InvalidInputError]:
    """Embed `paths` through the user's cache, so that training again takes seconds."""
    encoder = model.encoder

    def embed_content(content: bytes) -> Floats:
        photo_id = compute_content_hash(content)
        with open_cache_store() as cache:
            if (vector := read_cached_vector(cache, model.name, photo_id)) is None:
                vector = encoder.encode(decode_image(content))
                write_cached_vector(cache, model.name, photo_id, vector)
        return vector

    return embed_files(paths, embed_content)


def embed_labelled_photos(
    dishes: dict[str, list[Path]], model: SiglipModel, track: ProgressTracker
) -> LabelledPhotos:
    """Embed each dish's photos, and record those that cannot be read as problems."""
    labels = {path: name for name, paths in dishes.items() for path in paths}
    names: dict[str, int] = {}
    vectors, classes, problems = [], [], []
    results = track(embed_files_with_cache(list(labels), model), len(labels), "Photos")
    for (path, name), result in zip(labels.items(), results, strict=True):
        if isinstance(result, InvalidInputError):
            problems.append(f"{path}: {result}")
        else:
            vectors.append(result)
            classes.append(names.setdefault(name, len(names)))
    if len(names) < 2:
        raise InvalidInputError(
            f"Fewer than two dishes have a photo that can be read. {problems[0]}"
        )
    return LabelledPhotos(list(names), np.stack(vectors), np.array(classes), problems)


def _is_visible(name: str) -> bool:
    """Return False for hidden names, such as `._` files and `__MACOSX` in a macOS archive."""
    return not name.startswith((".", "__"))
