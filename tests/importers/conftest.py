import pytest

from palate_batch.importers import ReadOptions, read_catalog
from tests.importers.catalog_files import save_content


@pytest.fixture
def read(tmp_path):
    """Return a function that saves content in its suffix's format and reads it as a catalog."""

    def save_and_read_catalog(content, name="menu.csv", **options):
        return read_catalog(save_content(tmp_path / name, content), ReadOptions(**options))

    return save_and_read_catalog


@pytest.fixture
def dishes(read):
    """Return a function that reads a catalog's dishes and asserts that no row is skipped."""

    def read_dishes(*arguments, **options):
        reading = read(*arguments, **options)
        assert [problem for problem in reading.problems if problem.skipped] == []
        return [entry.dish for entry in reading.entries]

    return read_dishes


@pytest.fixture
def dish(dishes):
    def read_single_dish(*arguments, **options):
        (only,) = dishes(*arguments, **options)
        return only

    return read_single_dish
