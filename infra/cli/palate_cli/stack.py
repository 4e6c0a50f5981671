"""Find a deployed stack's table, bucket and queues."""

import boto3
from botocore.exceptions import BotoCoreError, ClientError

from palate.common.errors import NotFoundError, UnavailableError

# A stack that the first release deployed has no queues.
_ENV_VAR_BY_OUTPUT = {
    "Table": "PALATE_TABLE",
    "Bucket": "PALATE_BUCKET",
    "PhotoQueue": "PALATE_PHOTO_QUEUE",
    "WebhookQueue": "PALATE_WEBHOOK_QUEUE",
}


def fetch_stack_environment(name: str) -> dict[str, str]:
    """Return the environment variables that name the resources of the stack `name`."""
    try:
        (stack,) = boto3.client("cloudformation").describe_stacks(StackName=name)["Stacks"]
    except (BotoCoreError, ClientError) as error:
        raise UnavailableError(f"The stack {name!r} cannot be read: {error}") from None
    outputs = {output["OutputKey"]: output["OutputValue"] for output in stack.get("Outputs", [])}
    if not outputs.keys() >= {"Table", "Bucket"}:
        raise NotFoundError(f"The stack {name!r} is not Palate, or has not finished deploying.")
    return {setting: outputs[key] for key, setting in _ENV_VAR_BY_OUTPUT.items() if key in outputs}
