import shutil
import threading
from itertools import islice

import numpy as np
import pytest

from palate.catalog.photos import get_thumbnail_key
from palate.common.errors import InvalidInputError, UnavailableError
from palate.storage.filesystem import LocalBlobStore
from palate_batch.photos.model import SiglipModel
from palate_batch.photos.prepare import prepare_photos
from palate_batch.threads import IO_THREAD_COUNT
from palate_vision.decode import decode_image
from tests.photos.images import compute_pixel_distance, encode_image, generate_image
from tests.support.tiny_model import write_tiny_model


def build_photo_sources(*seeds):
    return [lambda seed=seed: encode_image(generate_image(seed)) for seed in seeds]


def run_preparation(sources, files, directory=None):
    return list(prepare_photos(sources, files, directory and SiglipModel(directory, print)))


def test_each_source_gets_its_own_thumbnail_and_vector_in_order(files, tiny):
    encoder = SiglipModel(tiny, print).encoder
    for seed, photo in zip(
        range(50), run_preparation(build_photo_sources(*range(50)), files, tiny), strict=True
    ):
        assert (
            compute_pixel_distance(
                decode_image(files.read(get_thumbnail_key(photo.id))), generate_image(seed)
            )
            < 8
        )
        assert (
            photo.vector == encoder.encode(decode_image(encode_image(generate_image(seed))))
        ).all()
        assert photo.embedded


def test_a_broken_or_missing_photo_costs_only_itself(files, tiny):
    def raise_missing_file():
        raise InvalidInputError("No such file.")

    first, broken, absent, last = run_preparation(
        [*build_photo_sources(0), lambda: b"junk", raise_missing_file, *build_photo_sources(1)],
        files,
        tiny,
    )
    assert first.embedded and last.embedded
    assert isinstance(broken, InvalidInputError) and broken.__traceback__ is None
    assert str(absent) == "No such file."
    assert len(list(files.list_names("photos/"))) == 2


def test_a_rerun_decodes_nothing_and_does_not_load_the_model(files, tiny, cache, monkeypatch):
    first = run_preparation(build_photo_sources(0, 1), files, tiny)
    shutil.rmtree(cache)
    monkeypatch.delattr("palate_batch.photos.prepare.decode_image")
    for before, after in zip(
        first, run_preparation(build_photo_sources(0, 1), files, tiny), strict=True
    ):
        assert (after.id, after.embedded) == (before.id, False)
        assert (after.vector == before.vector).all()
    assert not cache.exists()


def test_an_interrupted_run_keeps_its_work_and_leaves_no_threads(files, tiny):
    threads = threading.active_count()
    run = prepare_photos(build_photo_sources(*range(60)), files, SiglipModel(tiny, print))
    list(islice(run, 5))
    run.close()
    assert threading.active_count() == threads
    embedded = [
        photo.embedded for photo in run_preparation(build_photo_sources(*range(60)), files, tiny)
    ]
    assert not any(embedded[:5]) and embedded[-1]


def test_sources_are_read_only_a_little_ahead(files):
    read = []
    content = encode_image(generate_image())
    run = prepare_photos([lambda: read.append(1) or content] * 1000, files, None)
    next(run)
    run.close()
    assert len(read) <= 5 * IO_THREAD_COUNT


def test_a_shared_photo_is_embedded_once(files, tiny):
    photos = run_preparation(build_photo_sources(*[7] * 20), files, tiny)
    assert len({photo.id for photo in photos}) == sum(photo.embedded for photo in photos) == 1


def test_vectors_are_kept_apart_for_each_model(files, tiny, tmp_path):
    other = write_tiny_model(tmp_path / "other", seed=1)
    (bare,), (first,), (second,) = (
        run_preparation(build_photo_sources(0), files, m) for m in (None, tiny, other)
    )
    assert bare.id == first.id == second.id
    assert bare.vector is None and not bare.embedded
    assert first.embedded and second.embedded
    assert not np.allclose(first.vector, second.vector)


def test_an_exported_thumbnail_imports_again_unchanged(files, tiny, tmp_path):
    (photo,) = run_preparation(build_photo_sources(0), files, tiny)
    exported = files.read(get_thumbnail_key(photo.id))
    (again,) = run_preparation([lambda: exported], files, tiny)
    assert (again.id, again.embedded) == (photo.id, False)
    assert (again.vector == photo.vector).all()

    elsewhere = LocalBlobStore(tmp_path / "elsewhere")
    assert run_preparation([lambda: exported], elsewhere)[0].id == photo.id
    assert elsewhere.read(get_thumbnail_key(photo.id)) == exported


def test_a_deleted_thumbnail_is_made_again(files):
    (photo,) = run_preparation(build_photo_sources(0), files)
    files.delete(get_thumbnail_key(photo.id))
    run_preparation(build_photo_sources(0), files)
    assert (
        compute_pixel_distance(
            decode_image(files.read(get_thumbnail_key(photo.id))), generate_image(0)
        )
        < 8
    )


def test_the_model_is_left_alone_without_a_usable_photo(files, tiny, cache):
    assert run_preparation([], files, tiny / "absent") == []
    assert isinstance(run_preparation([lambda: b"junk"], files, tiny)[0], InvalidInputError)
    assert not cache.exists()


def test_a_model_that_does_not_load_stops_the_run(files, tiny):
    (tiny / "model.safetensors").write_bytes(b"junk")
    with pytest.raises(UnavailableError, match="no usable photo model"):
        run_preparation(build_photo_sources(0, 1), files, tiny)
