"""Contract tests for the local directory and S3 blob stores."""

import io

import pytest

from palate.common.errors import ConflictError, NotFoundError


@pytest.fixture
def files(each_backend):
    return each_backend.files


def test_write_read_list_and_delete(files):
    assert files.read("a/b/one") is None
    assert list(files.list_names("a/")) == []
    for name in ("a/b/one", "a/two", "ab/three"):
        files.write(name, b"\xff" + name.encode())
    files.write("a/two", b"")
    assert (files.read("a/b/one"), files.read("a/two")) == (b"\xffa/b/one", b"")
    assert list(files.list_names("a/")) == ["a/b/one", "a/two"]
    files.delete("a/b/one")
    files.delete("a/b/one")
    assert list(files.list_names("a/")) == ["a/two"]


def test_a_stream_is_copied_in_whole(files):
    content = bytes(range(256)) * 40_000  # Large enough for an S3 multipart upload.
    files.write_stream("a/large", io.BytesIO(content))
    assert files.read("a/large") == content


def test_a_swap_needs_the_content_that_was_read(files):
    with pytest.raises(ConflictError):
        files.compare_and_swap("c/pointer", b"0", b"1")
    files.compare_and_swap("c/pointer", None, b"1")
    for stale in (None, b"0"):
        with pytest.raises(ConflictError):
            files.compare_and_swap("c/pointer", stale, b"2")
    files.compare_and_swap("c/pointer", b"1", b"3")
    assert files.read("c/pointer") == b"3"


def test_releasing_a_local_copy_keeps_the_file(files):
    files.write("s/1/column.npy", b"numbers")
    assert files.get_local_path("s/1/column.npy").read_bytes() == b"numbers"
    files.release("s/1/")
    assert files.get_local_path("s/1/column.npy").read_bytes() == b"numbers"
    with pytest.raises(NotFoundError):
        files.get_local_path("s/1/other.npy")
