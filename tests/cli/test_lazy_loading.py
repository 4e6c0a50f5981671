"""Tests that subcommands are registered by import path and imported on first use."""

import inspect
import subprocess
import sys

import pytest

from palate_cli.main import COMMANDS, app

EXTRA_MODULES = (
    *("numba", "scipy", "matplotlib"),
    *("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers"),
)


def list_imported_modules(statement):
    """Run `statement` in a new interpreter that has imported `app`, and return `sys.modules`."""
    program = f"import sys; from palate_cli.main import COMMANDS, app; {statement}; "
    program += "print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    return set(output.splitlines()[-1].split())


def test_help_imports_no_command_module():
    modules = list_imported_modules("app(['--help'], result_action='return_value')")
    cli_modules = {name for name in modules if name.startswith("palate_cli.")}
    assert cli_modules == {"palate_cli.main", "palate_cli.terminal"}


def test_command_modules_import_no_extra_and_no_aws_library():
    modules = list_imported_modules("[app[name] for name in COMMANDS]")
    assert not modules & {*EXTRA_MODULES, "botocore", "aws_lambda_powertools"}


@pytest.mark.parametrize("name", [name for name in COMMANDS if app[name].default_command])
def test_the_registered_description_equals_the_docstring(name):
    docstring = inspect.getdoc(app[name].default_command)
    _, description = COMMANDS[name]
    assert description.split() == docstring.partition("Parameters\n---")[0].split()
