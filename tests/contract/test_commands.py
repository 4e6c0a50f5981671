"""Each command's arguments and flags, and the keys of its output."""

import json

from tests.contract.commands import list_commands
from tests.contract.json_paths import list_value_paths
from tests.contract.recordings import assert_matches_recording


def list_argument_lines(arguments):
    yield "exists"
    for argument in arguments:
        if argument.children:  # A dataclass, whose fields are listed separately.
            continue
        position = [] if argument.index is None else [f"argument {argument.index}"]
        required = ["(required)"] if argument.required else []
        yield " ".join([*position, *argument.parameter.name, *required])


def test_arguments_match_the_recording():
    lines = [
        f"{command}: {line}"
        for command, arguments in list_commands()
        for line in list_argument_lines(arguments)
    ]
    assert_matches_recording("command_arguments", lines)


def test_the_scenario_runs_every_json_command(scenario):
    json_commands = {
        command
        for command, arguments in list_commands()
        if any("--json" in argument.names for argument in arguments)
    }
    assert set(scenario.commands.outputs) == json_commands


def test_json_output_matches_the_recording(scenario):
    lines = [
        f"{command}: {path}"
        for command, results in scenario.commands.outputs.items()
        for result in results
        for path in list_value_paths(result)
    ]
    assert_matches_recording("command_output", lines)


def test_exported_files_match_the_recording(scenario):
    header = (scenario.directory / "export.csv").read_text("utf-8-sig").splitlines()[0]
    lines = [f"export.csv: {header}"]
    for name in ("export.jsonl", "recommendations.jsonl"):
        rows = map(json.loads, (scenario.directory / name).read_text("utf-8").splitlines())
        lines += [f"{name}: {path}" for row in rows for path in list_value_paths(row)]
    assert_matches_recording("exported_files", lines)
