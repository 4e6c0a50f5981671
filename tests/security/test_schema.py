"""Runs Schemathesis on a real server: no 5xx, and every response matches the OpenAPI document."""

import json
import os

import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from palate.bootstrap import create_local_context
from palate.repositories.operator_keys import create_key
from palate_batch.photos.model import SiglipModel
from palate_functions.document import generate_openapi_json
from tests.photos.photo_catalog import install_photo_model
from tests.support.api import HttpApi
from tests.support.care import create_dietitian
from tests.support.server import run_server
from tests.venues.scenario import HERE

# `make fuzz` sets a higher count.
EXAMPLES = int(os.environ.get("PALATE_FUZZ_EXAMPLES", "4"))
SCHEMA = schemathesis.openapi.from_dict(json.loads(generate_openapi_json()))
OPERATIONS = [found.ok() for found in SCHEMA.get_all_operations()]
CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
]


@pytest.fixture(scope="module")
def server(tmp_path_factory, colour_model_directory):
    data = tmp_path_factory.mktemp("fuzzed")
    app_context = create_local_context(data)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PALATE_CACHE_DIR", str(colour_model_directory.with_name("cache")))
        install_photo_model(app_context, SiglipModel(colour_model_directory, print))
        with run_server("demo", "--data", data) as site, httpx.Client(base_url=site) as client:
            yield site, HttpApi(client), create_key(app_context.documents, "", 0).text


def create_path_resources(api, key):
    """Create the resources that path parameters refer to, so that requests do not stop at 404."""
    diner = api.create_diner()
    diner.submit_answer(diner.get("/quiz"), [])
    diner.call("POST", "/plan", {"days": 1}).ok  # noqa: B018
    dietitian = create_dietitian(diner)
    menu = {"dishes": [{"id": "dal", "title": "Dal", "ingredients": ["lentils"]}]}
    api.call("PUT", "/v1/venues/fuzzed", {"name": "Fuzzed", "location": HERE}, key).ok  # noqa: B018
    api.call("PUT", "/v1/venues/fuzzed/menu", menu, key).ok  # noqa: B018
    return {
        "diner_id": diner.id,
        "dietitian_id": dietitian.id,
        "grant_id": diner.get("/grants")["grants"][0]["id"],
        "set_id": dietitian.limit(allergens=["egg"])["imposed"][0]["id"],
        "table_id": api.call("POST", "/v1/tables", {}, diner.token).ok["id"],
        "venue_id": "fuzzed",
    }


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.label)
def test_an_operation_keeps_to_the_document(server, operation):
    site, api, key = server
    known = create_path_resources(api, key)
    modes = schemathesis.GenerationMode
    cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in modes)

    @settings(
        max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
    )
    @given(cases, st.sampled_from([True, True, True, False]))
    def check_case(case, names_what_exists):
        if names_what_exists and case.path_parameters:
            case.path_parameters |= {n: known[n] for n in case.path_parameters if n in known}
        headers = {"Authorization": f"Bearer {key}", "Palate-Diner": known["diner_id"]}
        case.call_and_validate(base_url=site, headers=headers, checks=CHECKS)

    check_case()
