import pytest

from palate.repositories.operator_keys import create_key


@pytest.fixture
def admin(api):
    """Return a function that calls a route under /v1/admin with an admin key."""
    key = create_key(api.app_context.documents, "tests", 0).text
    return lambda method, path, body=None: api.call(method, f"/v1/admin{path}", body, key)
