"""Run `palate` commands in the test process."""

import json
from contextlib import redirect_stdout
from io import StringIO

from tests.contract.internals import CLI_APP


class CommandRunner:
    """Runs commands with `--json`, and keeps every output line by command name."""

    def __init__(self, data_directory):
        self.data_directory = data_directory
        self.outputs = {}

    def run(self, command, *arguments, data_directory=None):
        """Run `command`, such as "catalog import", and return its last JSON line."""
        data_option = ("--data", data_directory or self.data_directory)
        text = run_command(*command.split(), *arguments, *data_option, "--json")
        results = [json.loads(line) for line in text.splitlines()]
        assert results, f"`palate {command} --json` printed nothing."
        self.outputs.setdefault(command, []).extend(results)
        return results[-1]


def run_command(*arguments):
    """Run `palate` with `arguments` and return its standard output."""
    with redirect_stdout(StringIO()) as output:
        CLI_APP(list(map(str, arguments)), result_action="return_value", exit_on_error=False)
    return output.getvalue()


def list_commands(app=CLI_APP, prefix=()):
    """Yield the name and the cyclopts arguments of every command under `app`."""
    if app.default_command:
        yield " ".join(prefix), app.assemble_argument_collection(parse_docstring=False)
    for name in app:
        if not name.startswith("-"):
            yield from list_commands(app[name], (*prefix, name))
