import pytest

from tests.support.api import Api
from tests.venues.scenario import OperatorClient


@pytest.fixture
def operator(api):
    return OperatorClient(api)


@pytest.fixture
def operator_on_each_backend(each_backend):
    return OperatorClient(Api(each_backend))
