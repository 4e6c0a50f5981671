"""Structured logs and CloudWatch metrics."""

import traceback
from typing import Any

from aws_lambda_powertools import Logger, Metrics
from aws_lambda_powertools.metrics import MetricUnit

logger = Logger(service="palate")
metrics = Metrics(namespace="Palate", service="palate")


def emit_count_metric(name: str) -> None:
    """Add 1 to the metric `name`. The resolver flushes metrics after each invocation."""
    metrics.add_metric(name, MetricUnit.Count, 1)


def flush_metrics() -> None:
    """Write the pending metrics to the log, if there are any."""
    if metrics.metric_set:
        metrics.flush_metrics()


def get_error_log_fields(error: Exception) -> dict[str, Any]:
    """Return the type and traceback of `error`, but not its message, which may quote a profile."""
    return {"error": type(error).__name__, "frames": traceback.format_tb(error.__traceback__)}
