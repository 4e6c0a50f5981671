import pytest

from palate.storage.filesystem import LocalBlobStore
from tests.support.tiny_model import write_tiny_model


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """Provide a cache directory for built graphs, replacing the user's own."""
    monkeypatch.setenv("PALATE_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def tiny(tmp_path, cache):
    return write_tiny_model(tmp_path / "model")


@pytest.fixture
def files(tmp_path):
    return LocalBlobStore(tmp_path / "files")
