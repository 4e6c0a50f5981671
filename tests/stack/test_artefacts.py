"""Static checks of the arm64 Lambda zips, which other architectures cannot execute."""

import os
import shutil
import subprocess
from pathlib import PurePosixPath
from zipfile import ZipFile

import pytest

from tests.support.artefacts import PYTHON313, build_artefacts
from tests.support.emulator import run_emulator
from tests.support.template import DECLARED, ROOT

pytestmark = pytest.mark.stack

MAX_UNZIPPED_BYTES = 250 * 1024 * 1024
# Python 3.13's magic number, and the flags for an unchecked hash-based .pyc.
UNCHECKED_BYTECODE = b"\xf3\r\r\n\x01\0\0\0"
AARCH64 = 183


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    with run_emulator() as aws_environment:
        return build_artefacts(tmp_path_factory.mktemp("arm64"), aws_environment, "aarch64")


def test_each_function_with_its_layers_is_within_lambdas_limit(built):
    for name in DECLARED:
        size = 0
        for path in built.list_zips(name):
            with ZipFile(path) as archive:
                size += sum(file.file_size for file in archive.infolist())
        assert size < MAX_UNZIPPED_BYTES, name


def test_each_module_has_bytecode_and_each_library_is_for_arm64(built):
    libraries = 0
    for path in {path for name in DECLARED for path in built.list_zips(name)}:
        with ZipFile(path) as archive:
            for name in map(PurePosixPath, archive.namelist()):
                if name.suffix == ".py":
                    compiled = f"{name.parent}/__pycache__/{name.stem}.cpython-313.pyc"
                    assert archive.read(compiled).startswith(UNCHECKED_BYTECODE), name
                elif ".so" in name.suffixes:
                    libraries += 1
                    assert archive.open(str(name)).read(19)[18] == AARCH64, name
    assert libraries


@pytest.mark.parametrize("has_uv", [True, False])
def test_without_python_3_13_on_the_path_uv_finds_it_or_the_build_fails(tmp_path, has_uv):
    tools, source, artefact = (tmp_path / name for name in ("bin", "source", "artefact"))
    shutil.copytree(ROOT / "functions", source)
    tools.mkdir(), artefact.mkdir()
    for tool in ("make", "cp", "find", "rm"):
        (tools / tool).symlink_to(shutil.which(tool))
    if has_uv:
        (tools / "uv").symlink_to(ROOT / ".venv/bin/uv")
        (tools / "python").symlink_to(PYTHON313.resolve())
    done = subprocess.run(
        ["make", "--makefile", ROOT / "infra/lambda/Makefile", "build-WebFunction"],
        cwd=source,
        env=os.environ | {"PATH": str(tools), "ARTIFACTS_DIR": str(artefact)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode == 0) == has_uv == any(artefact.rglob("web.cpython-313.pyc"))
    assert has_uv or "needs Python 3.13" in done.stderr
