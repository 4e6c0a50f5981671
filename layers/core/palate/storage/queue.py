"""The webhook outbox on SQS."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from palate.common.base_models import StoredModel
from palate.storage.aws import create_client, translate_aws_errors


class SqsOutbox:
    """An `Outbox` on the SQS queue at `url`."""

    def __init__(self, url: str) -> None:
        self._url = url

    @translate_aws_errors("sqs")
    def add(self, delivery: StoredModel) -> None:
        """Enqueue `delivery`."""
        self._client.send_message(QueueUrl=self._url, MessageBody=delivery.model_dump_json())

    def discard(self, notices: Iterable[str]) -> None:
        """Do nothing, since SQS cannot delete by notice id. Messages expire within an hour."""

    @cached_property
    def _client(self) -> Any:
        return create_client("sqs")
