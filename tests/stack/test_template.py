"""Tests that the template, the API reference and the sample events match the handlers."""

import json
import subprocess
import sys
from importlib import import_module

import pytest

from palate_cli.gateway import build_http_event
from palate_functions.document import generate_openapi_json
from palate_functions.registry import FUNCTIONS, find_resolver
from tests.photos.photo_catalog import install_photo_model
from tests.support.events import list_event_files, render_event
from tests.support.template import DECLARED, ROOT, get_event_sources


def import_handler(function):
    module, _, name = function["Handler"].rpartition(".")
    return getattr(import_module(module), name)


def test_the_template_declares_every_function_with_its_routes():
    assert {name: import_handler(function) for name, function in DECLARED.items()} == FUNCTIONS
    for function in DECLARED.values():
        declared = {
            (event["Method"], event["Path"]) for event in get_event_sources(function, "HttpApi")
        }
        routes = {(r.method, r.openapi_path) for r in import_handler(function).routes}
        assert {route for route in declared if route[1] != "/{proxy+}"} == routes


def test_the_committed_api_reference_is_current(api):
    assert api.call("GET", "/v1/openapi.json").ok == json.loads(generate_openapi_json()), (
        "Run `make openapi`."
    )


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_loads_nothing_that_its_layers_lack(name):
    program = (
        "import sys; before = set(sys.modules);"
        f"import palate_functions.{name}, palate.storage.s3, palate.storage.dynamodb;"
        "from importlib.metadata import packages_distributions; owners = packages_distributions();"
        "print(*{d for m in set(sys.modules) - before for d in owners.get(m, [])})"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    layers = ["core", "vision"] if "Layers" in DECLARED[name] else ["core"]
    pins = " ".join((ROOT / f"layers/{n}/requirements.txt").read_text() for n in layers).split()
    # Palate itself, and the optional imports of the AWS libraries.
    optional = {"palate", "six", "cryptography", "cffi", "certifi"}
    pinned = {pin.partition("==")[0] for pin in pins}
    assert {name.lower().replace("_", "-") for name in loaded} - optional <= pinned


def test_the_embedding_functions_sample_events_work(api, colour_model):
    install_photo_model(api.app_context, colour_model)
    photo, queued = (
        render_event(path, api, colour_model) for path in list_event_files("embedding")
    )
    assert FUNCTIONS["embedding"].handle(photo, api.app_context)["statusCode"] == 200
    assert FUNCTIONS["embedding"].handle(queued, api.app_context) == {"batchItemFailures": []}


@pytest.mark.parametrize(
    "name", [name for name in FUNCTIONS if name not in ("embedding", "retention")]
)
def test_a_sample_event_works_on_the_function_that_it_is_named_for(sample_api, name):
    for path in list_event_files(name):
        event = render_event(path, sample_api)
        assert find_resolver(event["rawPath"]) is FUNCTIONS[name]
        assert FUNCTIONS[name].handle(event, sample_api.app_context)["statusCode"] in (200, 201)


def test_links_lead_to_the_stages_public_address_whatever_a_caller_says(api):
    diner = api.create_diner()
    forged = dict.fromkeys(["x-forwarded-host", "origin"], "elsewhere.example")
    headers = {"authorization": f"Bearer {diner.token}", "host": "api.example"} | forged
    event = build_http_event("POST", f"/v1/diners/{diner.id}/links", headers.items(), b"")
    for variables, origin in (({"origin": "https://a.example"}, "a"), (None, "api")):
        answer = FUNCTIONS["diners"].handle(event | {"stageVariables": variables}, api.app_context)
        assert json.loads(answer["body"])["url"].startswith(f"https://{origin}.example/#link=")
