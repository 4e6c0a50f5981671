"""Tests that the manual's links resolve, its commands parse, and its examples run."""

import csv
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from openpyxl import Workbook

from palate.models.profile import Survey
from palate_cli.main import app
from tests.support.catalogs import load_sample_dishes
from tests.support.server import PALATE, run_palate, run_server
from tests.support.template import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
# Blocks that need AWS, the network, the photo model, minutes to run, or a user-supplied value.
ONLY_PARSED = re.compile(
    r"^make |git clone|--stack|--newer-stack|photo|evaluate|…|KEY_ID|pytest", re.M
)
MENSA = """<openmensa version="2.1" xmlns="http://openmensa.org/open-mensa-v2"><canteen>
<day date="2027-01-11"><category name="Main"><meal><name>Lentil stew</name></meal></category></day>
</canteen></openmensa>"""
SESSION = """set -euo pipefail
curl() { command curl --fail-with-body --show-error "$@"; }
curl -s -X POST $API/diners -d '{}' > me.json
ME=$API/diners/$(jq -r .id me.json)
AUTH="Authorization: Bearer $(jq -r .token me.json)"
KEY="Authorization: Bearer $PALATE_KEY"
"""
SEEDED_LAUNCHER = f"""#!{sys.executable}
import random, runpy, secrets
secrets.randbits = random.Random(0).getrandbits
runpy.run_path({PALATE!r}, run_name="__main__")
"""


def find_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def find_runnable_blocks(page):
    return [block for block in find_code_blocks(page, "sh") if not ONLY_PARSED.search(block)]


def find_anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_parse(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.S)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in find_anchors(target), f"{file}#{anchor}"
    script = "".join(find_code_blocks(page, "sh")).replace("\\\n", " ")
    for line in re.findall(r"(?:^|\$\()(?:\.venv/bin/)?palate ([^\n)]*)", script, re.M):
        app.parse_args(shlex.split(line, comments=True), exit_on_error=False)


@pytest.fixture(scope="module")
def example_environment(tmp_path_factory):
    """Yield a directory with the examples' input files, and the environment of a running demo."""
    directory = tmp_path_factory.mktemp("example_environment")
    data = directory / "palate/data"
    (directory / ".venv").symlink_to(Path(sys.executable).parents[1])
    (directory / "mensa.xml").write_text(MENSA)
    orders = (f"user-{n % 9},{dish.id}\n" for n, dish in enumerate(load_sample_dishes()[:20] * 3))
    (directory / "orders.csv").write_text("user,dish\n" + "".join(orders))
    with run_server("demo", "--data", data) as site:
        run_palate("catalog", "export", directory / "my-recipes.csv", "--data", data)
        book = Workbook()
        with (directory / "my-recipes.csv").open(encoding="utf-8-sig", newline="") as table:
            for row in csv.reader(table):
                book.active.append(row)
        book.save(directory / "my-recipes.xlsx")
        yield directory, os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "XDG_DATA_HOME": str(directory),
            "HOME": str(directory),
            "DATA": str(data),
            "API": f"{site}/v1",
            "PALATE_URL": site,
            "PALATE_KEY": run_palate("keys", "create", "--data", data).stdout.strip(),
        }  # fmt: skip


def run_command(example_environment, *line):
    directory, variables = example_environment
    done = subprocess.run(line, cwd=directory, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-500:] + done.stderr
    return done.stdout


@pytest.mark.skipif(not all(map(shutil.which, ("curl", "jq"))), reason="They use curl and jq.")
@pytest.mark.parametrize(
    "page", list(filter(find_runnable_blocks, PAGES)), ids=lambda page: page.name
)
def test_the_shell_examples_run(example_environment, page):
    script = re.sub(
        r"(?m)^(API=|export PALATE_URL=|\S*palate serve).*", "", "".join(find_runnable_blocks(page))
    )
    run_command(example_environment, "bash", "-c", SESSION + script)


@pytest.fixture
def seeded_demo(tmp_path):
    """Yield a directory and the variables of a new demo server whose quiz seeds are fixed.

    The shell examples train a crowd model on the shared server, which changes its rankings.
    """
    launcher, data_option = tmp_path / "palate", ("--data", tmp_path / "data")
    launcher.write_text(SEEDED_LAUNCHER)
    launcher.chmod(0o700)
    with run_server("demo", *data_option, command=launcher) as url:
        key = run_palate("keys", "create", *data_option).stdout.strip()
        yield tmp_path, os.environ | {"PALATE_URL": url, "PALATE_KEY": key}


def test_the_guide_for_a_backend_runs(seeded_demo):
    checks = """
assert len(best["dishes"]) == 5 and "/#link=" in link
assert sorted(dish["id"] for dish in this_week["dishes"]) == ["borscht", "mujaddara"]
assert (everything["user_id"], len(everything["feedback"])) == ("customer-1042", 2)
"""
    program = "\n".join(find_code_blocks(ROOT / "docs/guides/developer.md", "python")) + checks
    assert "Soup" in run_command(seeded_demo, sys.executable, "-c", program)


def test_the_example_of_a_profile_is_one():
    (text,) = find_code_blocks(ROOT / "docs/reference/restrictions.md", "json")
    assert Survey.model_validate_json(text).model_fields_set >= {"allergens", "daily_limits"}


def test_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    for page in ROOT.glob("docs/**/*.md"):
        assert f"]({page.relative_to(ROOT).as_posix()})" in readme
