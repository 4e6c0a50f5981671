import pytest


@pytest.fixture(scope="session")
def reader(sample_api):
    """Provide a diner for previews, which are read-only."""
    return sample_api.create_diner()
