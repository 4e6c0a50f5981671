"""The timeouts, retries and error translation that the AWS clients share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from botocore import exceptions
from botocore.config import Config
from botocore.session import Session
from urllib3.exceptions import HTTPError

from palate.storage.faults import (
    check_deadline,
    report_permanent_error,
    report_transient_error,
    translate_disk_errors,
)

# The default timeouts are 60 seconds, but API Gateway times out after 30.
CLIENT_CONFIG = Config(
    connect_timeout=2,
    read_timeout=3,
    retries={"mode": "standard", "total_max_attempts": 3},
    tcp_keepalive=True,
    max_pool_connections=16,
)
_SERVICE_NAMES = {"dynamodb": "DynamoDB", "s3": "S3", "sqs": "SQS"}
# Errors that are transient despite a status below 500. The last two are reasons for cancelling a
# transaction.
_TRANSIENT_ERROR_CODES = {
    "ConditionalRequestConflict",
    "KmsThrottled",
    "OperationAborted",
    "ProvisionedThroughputExceededException",
    "RequestLimitExceeded",
    "RequestThrottled",
    "RequestTimeout",
    "Throttling",
    "ThrottlingException",
    "TransactionInProgressException",
    "ProvisionedThroughputExceeded",
    "ThrottlingError",
}
_CONNECTION_ERRORS = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
    exceptions.ChecksumError,
    exceptions.FlexibleChecksumError,
    HTTPError,
)


def create_client(service: Any, session: Session | None = None) -> Any:
    """Create a client that enforces the request deadline.

    It uses botocore, since boto3 only adds start-up time. Clients that share a `session` start
    faster.
    """
    with translate_aws_errors(service):
        client = (session or Session()).create_client(service, config=CLIENT_CONFIG)
    # Before each attempt, retries included.
    client.meta.events.register("before-send", lambda **_: check_deadline(_SERVICE_NAMES[service]))
    return client


def get_error_codes(error: exceptions.ClientError) -> set[str]:
    """Return the code of `error`, and those of a transaction's cancellation reasons."""
    response: Any = error.response
    reasons = [response.get("Error", {}), *response.get("CancellationReasons", [])]
    return {reason.get("Code", "None") for reason in reasons} - {"None"}


@contextmanager
def translate_aws_errors(service: str) -> Iterator[None]:
    """Translate the errors of `service` into `TransientStorageError` or `PermanentStorageError`."""
    name = _SERVICE_NAMES[service]
    try:
        with translate_disk_errors():
            yield
    except exceptions.ClientError as error:
        cause = f"{error.operation_name}: {', '.join(sorted(get_error_codes(error)))}"
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        if status >= 500 or status == 429 or get_error_codes(error) & _TRANSIENT_ERROR_CODES:
            raise report_transient_error(name, cause) from error
        # A validation error may quote a stored value, which must not be logged.
        may_quote_value = any(code.startswith("Validation") for code in get_error_codes(error))
        raise report_permanent_error(name, cause, "" if may_quote_value else str(error)) from error
    except _CONNECTION_ERRORS as error:
        raise report_transient_error(name, type(error).__name__) from error
    except exceptions.ParamValidationError:
        raise
    except exceptions.BotoCoreError as error:  # No credentials, no region.
        raise report_permanent_error(name, type(error).__name__, str(error)) from error
