import logging
import os
import random
from contextlib import chdir, redirect_stdout
from io import StringIO
from unittest.mock import patch

import pytest


@pytest.fixture(scope="session")
def scenario(tmp_path_factory, colour_model_directory):
    """Return the finished `Scenario`, with the `log_lines` and `metric_lines` that it wrote."""
    from tests.contract.scenario import Scenario

    directory = tmp_path_factory.mktemp("contract")
    environment = {
        "PALATE_CACHE_DIR": str(directory / "cache"),
        "POWERTOOLS_METRICS_DISABLED": "false",
    }
    logger, log_handler = logging.getLogger("palate"), logging.StreamHandler(StringIO())
    log_handler.setFormatter(logger.handlers[0].formatter)
    with (
        chdir(directory),
        patch.dict(os.environ, environment),
        patch("secrets.randbits", random.Random(0).getrandbits),
        patch.object(logger, "handlers", [log_handler]),
        redirect_stdout(StringIO()) as standard_output,
    ):
        original_level = logger.level
        logger.setLevel(logging.INFO)
        try:
            scenario = Scenario(directory, colour_model_directory)
            scenario.run_all()
        finally:
            logger.setLevel(original_level)
    scenario.log_lines = log_handler.stream.getvalue().splitlines()
    scenario.metric_lines = standard_output.getvalue().splitlines()
    return scenario
