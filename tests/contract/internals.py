"""The only product names that the contract tests import. Update them here after a rename."""

from palate.bootstrap import create_context_from_environment
from palate.catalog.analysis import analyze_dishes, compute_rules_hash
from palate.catalog.columns import ColumnBuilder
from palate_cli.main import app
from palate_functions.document import generate_openapi_json
from palate_vision.tasks import EmbeddingTask
from tests.support.api import Api

CLI_APP = app
OPENAPI_FUNCTION = generate_openapi_json
PHOTO_MESSAGE_MODEL = EmbeddingTask
STAMP_FUNCTION = compute_rules_hash
# The modules that compute verdicts and derived columns.
RULE_MODULES = (analyze_dishes.__module__, ColumnBuilder.__module__)


def create_api(**environment):
    """Return a client of the real handlers, configured by the variables in `environment`."""
    return Api(create_context_from_environment(environment))
