"""Tests for the installed package, outside the checkout and without the extras."""

import json
import subprocess
import sys

import httpx
import pytest

from tests.support.server import run_server
from tests.support.template import ROOT

UV = ROOT / ".venv/bin/uv"
HEAVY_PACKAGES = ("numba", "scipy", "onnxruntime", "onnx", "matplotlib", "tokenizers")


def run_command(*line, directory, check=True):
    done = subprocess.run(line, cwd=directory, capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.stack)])
def test_the_demo_and_an_import_work_and_a_missing_extra_is_named(source, tmp_path, monkeypatch):
    monkeypatch.setenv("PALATE_CACHE_DIR", str(tmp_path / "cache"))
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run_command(UV, "build", "--wheel", "--out-dir", tmp_path, ROOT, directory=tmp_path)
        (requirement,) = tmp_path.glob("*.whl")
    run_command(UV, "venv", "--python", sys.executable, "env", directory=tmp_path)
    run_command(UV, "pip", "install", "--python", "env", requirement, directory=tmp_path)
    installed = run_command(
        UV, "pip", "list", "--python", "env", "--format", "json", directory=tmp_path
    )
    assert not {package["name"] for package in json.loads(installed.stdout)} & set(HEAVY_PACKAGES)
    command, data = tmp_path / "env/bin/palate", ("--data", tmp_path / "data")
    (tmp_path / "menu.csv").write_text("title,ingredients\nDal,lentils\nPilaf,rice\n")
    (tmp_path / "stars.csv").write_text("user,dish,rating\nada,dal,5\nbo,dal,3\n")

    with run_server("demo", *data, command=command) as site:
        for page in ("/", "/dietitian", "/operator", "/reference", "/v1/openapi.json"):
            httpx.get(site + page).raise_for_status()
        run_command(command, "catalog", "import", "menu.csv", *data, directory=tmp_path)
        assert httpx.get(f"{site}/v1/health").json()["dishes"] == 2
    for extra, line in (
        ("train", ("train", *data)),
        ("train", ("evaluate", "fm", "stars.csv")),
        ("photos", ("photo-model", "install", *data)),
        ("plots", ("evaluate", "quiz", "menu.csv", "--plot", "quiz.png")),
    ):
        refusal = run_command(command, *line, directory=tmp_path, check=False).stderr
        for advice in ("make install", f"'WHEEL[{extra}]'", f"'palate[{extra}] @ git+URL'"):
            assert advice in refusal.partition("Error:")[2], refusal
        assert "Traceback" not in refusal


def test_help_loads_nothing_heavy():
    program = "import sys, palate_cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not set(loaded) & {*HEAVY_PACKAGES, "numpy", "pydantic", "boto3", "PIL", "uvicorn"}
