"""Executes the training image's Dockerfile in a directory, without Docker."""

import json
import os
import shutil
import subprocess

from tests.support.artefacts import PYTHON313
from tests.support.template import ROOT


def install_image(root):
    """Install the image with `root` as its root, and return its entry point and environment."""
    variables, entry_point = {"PATH": f"{root}/python/bin{os.pathsep}{os.defpath}"}, None
    context = _copy_build_context(root / "context")
    for line in (ROOT / "infra/batch/Dockerfile").read_text().splitlines():
        instruction, _, rest = line.partition(" ")
        rest = rest.replace(" /source", f" {root}/source").replace("=/tmp/", f"={root}/tmp/")
        match instruction:
            case "FROM":
                assert rest == "python:3.13-slim"
                subprocess.run([PYTHON313, "-m", "venv", root / "python"], check=True)
            case "COPY":
                source, target = rest.split()
                if (context / source).is_dir():
                    shutil.copytree(context / source, target, dirs_exist_ok=True)
                else:
                    (root / target).mkdir(exist_ok=True)
                    shutil.copy(context / source, target)
            case "RUN":
                # Inherit the environment for its pip settings.
                subprocess.run(rest, shell=True, cwd=root, env=os.environ | variables, check=True)
            case "USER":
                assert rest == "nobody"
                variables["HOME"] = os.devnull
            case "ENV":
                variables |= dict(pair.split("=", 1) for pair in rest.split())
            case "ENTRYPOINT":
                entry_point = json.loads(rest)
            case _:
                assert instruction in ("", "#"), f"{instruction} is not carried out here."
    shutil.rmtree(context)
    return entry_point, variables


def _copy_build_context(directory):
    """Copy the files that .dockerignore does not exclude."""
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    assert [line for line in lines if line[0] not in "#!"] == ["*", "**/__pycache__"]
    for name in (line[1:] for line in lines if line[0] == "!"):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, directory / name, ignore=lambda *_: ["__pycache__"])
        else:
            shutil.copy(ROOT / name, directory / name)
    return directory
