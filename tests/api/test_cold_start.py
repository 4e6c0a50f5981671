"""Tests for what each function imports and builds during Lambda's init, in a new interpreter."""

import json
import os
import subprocess
import sys

PROGRAM = """
import importlib, json, sys

handler = importlib.import_module(f"palate_functions.{sys.argv[1]}").handler
statuses = [
    handler(
        {
            "rawPath": path,
            "headers": {},
            "requestContext": {"stage": "$default", "http": {"method": "GET", "path": path}},
        },
        None,
    )["statusCode"]
    for path in sys.argv[2:]
]
print(json.dumps({"statuses": statuses, "modules": list(sys.modules)}))
"""


def run_function(name, data_directory, *paths):
    """Start the function `name` as Lambda does and GET `paths`. Return statuses and modules."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith("PALATE_")}
    environment |= {"AWS_LAMBDA_FUNCTION_NAME": name, "PALATE_DATA": str(data_directory)}
    output = subprocess.check_output(
        [sys.executable, "-c", PROGRAM, name, *paths], env=environment, text=True
    )
    result = json.loads(output.splitlines()[-1])
    return result["statuses"], set(result["modules"])


def test_pages_and_static_files_import_neither_numpy_nor_the_recommender(tmp_path):
    paths = ["/", "/dietitian", "/operator", "/reference", "/v1/openapi.json"]
    paths.append("/static/0/diner/index.html")
    statuses, modules = run_function("web", tmp_path / "data", *paths)
    assert statuses == [200] * len(paths)
    assert not modules & {"numpy", "palate.recommender", "palate.context"}
    assert not (tmp_path / "data").exists()


def test_the_health_route_builds_the_context_on_first_use(tmp_path):
    statuses, _ = run_function("web", tmp_path / "data", "/v1/health")
    assert statuses == [200]
    assert (tmp_path / "data").is_dir()


def test_other_functions_build_the_context_during_init(tmp_path):
    run_function("diners", tmp_path / "data")
    assert (tmp_path / "data").is_dir()


def test_the_quiz_function_starts_without_the_ingredient_parsers(tmp_path):
    _, modules = run_function("quiz", tmp_path / "data")
    assert "palate.recommender" in modules
    assert not modules & {"palate.ingredients.vocabulary", "palate.ingredients.warning_parser"}
