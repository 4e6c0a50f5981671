"""Injects faults below botocore's retries and below the SQLite store, where real faults occur."""

import errno
import io
import sqlite3
from collections import Counter
from itertools import cycle

from botocore.awsrequest import AWSResponse
from botocore.endpoint import Endpoint
from botocore.exceptions import ConnectTimeoutError, ReadTimeoutError
from botocore.response import StreamingBody
from botocore.retries.standard import ExponentialBackoff
from urllib3 import HTTPResponse
from urllib3.exceptions import ProtocolError

WRITE_OPERATIONS = ("PutItem", "DeleteItem", "TransactWriteItems", "PutObject")
_THROTTLED = {
    "dynamodb": (400, "ProvisionedThroughputExceededException"),
    "s3": (503, "SlowDown"),
    "sqs": (400, "RequestThrottled"),
}


def build_error_response(status, code, message="", **more):
    parsed = {"Error": {"Code": code, "Message": message}, **more}
    parsed["ResponseMetadata"] = {"HTTPStatusCode": status}
    return (AWSResponse("", status, {}, HTTPResponse(io.BytesIO())), parsed), None


def simulate_throttling(operation, send):
    if operation.name == "TransactWriteItems":
        reasons = [{"Code": "None"}, {"Code": "ThrottlingError"}]
        return build_error_response(
            400, "TransactionCanceledException", CancellationReasons=reasons
        )
    return build_error_response(*_THROTTLED[operation.service_model.service_name])


def simulate_server_error(operation, send):
    return build_error_response(500, "InternalError")


def simulate_connect_timeout(operation, send):
    return None, ConnectTimeoutError(endpoint_url="")


def simulate_read_timeout(operation, send):
    return None, ReadTimeoutError(endpoint_url="")


def simulate_lost_response(operation, send):
    send()
    return simulate_read_timeout(operation, send)


class _InterruptedStream(io.BytesIO):
    def read(self, size=-1):
        if piece := super().read(size):
            return piece
        raise ProtocolError("Connection reset by peer")


def _make_truncation_fault(stream):
    def truncate_body(operation, send):
        (response, parsed), _ = send() if operation.name == "GetObject" else ((None, {}), None)
        if "Body" not in parsed:
            return simulate_read_timeout(operation, send)
        content = parsed["Body"].read()
        parsed["Body"] = StreamingBody(stream(content[: len(content) // 2]), len(content) + 1)
        return (response, parsed), None

    return truncate_body


AWS_FAULTS = {
    "throttled": simulate_throttling,
    "reset in mid-download": _make_truncation_fault(_InterruptedStream),
    "failing": simulate_server_error,
    "unreachable": simulate_connect_timeout,
    "cut short": _make_truncation_fault(io.BytesIO),
    "silent": simulate_read_timeout,
    "unanswered": simulate_lost_response,
}


def patch_aws_attempts(monkeypatch, decide):
    """Replace each botocore attempt with `decide(operation, request, context, send)`."""
    real = Endpoint._do_get_response

    def handle_attempt(endpoint, request, operation, context):
        return decide(
            operation, request, context, lambda: real(endpoint, request, operation, context)
        )

    monkeypatch.setattr(Endpoint, "_do_get_response", handle_attempt)
    monkeypatch.setattr(ExponentialBackoff, "delay_amount", lambda *_: 1e-6)


class FaultScheduler:
    """Fails one store call per attempt of a request, until each call has failed once."""

    def __init__(self):
        self.total, self.is_on = 0, False

    def start_request(self):
        self._failed, self.is_on = set(), True

    def start_attempt(self):
        self._seen, self.struck, self.is_made = Counter(), None, False

    def should_fail(self, call):
        if not self.is_on or self.struck:
            return False
        self._seen[call] += 1
        if (call, self._seen[call]) in self._failed:
            return False
        self._failed.add((call, self._seen[call]))
        self.struck, self.total = call, self.total + 1
        return True


def inject_aws_faults(monkeypatch, faults):
    turn, faults = FaultScheduler(), cycle(faults)

    def handle_attempt(operation, request, context, send):
        if "fault" not in context:  # Retries share the context, so they get the same fault.
            context["fault"] = (
                next(faults) if turn.should_fail((operation.name, request.url)) else None
            )
            if context["fault"] is simulate_lost_response and operation.name in WRITE_OPERATIONS:
                turn.is_made = True
        return context["fault"](operation, send) if context["fault"] else send()

    patch_aws_attempts(monkeypatch, handle_attempt)
    return turn


class _Connection:
    def __init__(self, db, turn):
        self._db, self._turn = db, turn
        self._codes = cycle((sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_READ))

    def execute(self, statement, *values):
        if not statement.startswith("PRAGMA") and self._turn.should_fail(statement):
            error = sqlite3.OperationalError("injected")
            error.sqlite_errorcode = next(self._codes)
            raise error
        return self._db.execute(statement, *values)

    def __enter__(self):
        return self._db.__enter__()

    def __exit__(self, *outcome):
        return self._db.__exit__(*outcome)


def inject_disk_faults(monkeypatch, app_context):
    turn, documents = FaultScheduler(), app_context.documents
    monkeypatch.setattr(documents, "_db", _Connection(documents._db, turn))
    kind = type(app_context.files._root)
    read = kind.read_bytes

    def read_bytes(path):
        if path.is_relative_to(app_context.files._root) and turn.should_fail(path):
            raise OSError(errno.EIO, "Input/output error")
        return read(path)

    monkeypatch.setattr(kind, "read_bytes", read_bytes)
    return turn
