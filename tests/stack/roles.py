"""Derives the IAM permissions of each AWS call, and evaluates the templates' policies for them."""

import re
from collections import defaultdict
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import NamedTuple
from unittest.mock import patch

from botocore.client import BaseClient
from botocore.exceptions import ClientError

from tests.support.template import TEMPLATE

_S3_ACTIONS = {
    "HeadObject": "GetObject",
    **dict.fromkeys(
        ["CreateMultipartUpload", "UploadPart", "CompleteMultipartUpload"], "PutObject"
    ),
}


class RequiredPermission(NamedTuple):
    action: str
    # Uses the logical ID from the template, as in "Bucket/catalog/pointer.json".
    resource: str
    # DynamoDB partition keys. Conservatively, one statement must allow all keys of a transaction.
    partitions: frozenset = frozenset()


class GrantedPermission(NamedTuple):
    action: str
    resource: str
    # Patterns for dynamodb:LeadingKeys; empty allows any key.
    partitions: tuple

    def matches_request(self, need):
        keys = need.partitions
        return (
            need.action == self.action
            and fnmatchcase(need.resource, self.resource)
            and (not self.partitions or (bool(keys) and all(map(self._matches_partition, keys))))
        )

    def _matches_partition(self, key):
        return any(fnmatchcase(key, pattern) for pattern in self.partitions)


class PermissionRecorder:
    """Records required permissions in `needs`, by role. Queue names must match the template."""

    def __init__(self):
        self.needs = defaultdict(set)

    @contextmanager
    def record_role(self, role):
        make_call, needs = BaseClient._make_api_call, self.needs[role]

        def record_call(client, operation, arguments):
            needs.update(
                _iter_required_permissions(
                    client.meta.service_model.service_name, operation, arguments
                )
            )
            try:
                return make_call(client, operation, arguments)
            except ClientError as error:
                # Without s3:ListBucket, S3 returns 403 instead of 404.
                if error.response["Error"]["Code"] in ("NoSuchKey", "404"):
                    needs.add(RequiredPermission("s3:ListBucket", "Bucket"))
                raise

        with patch.object(BaseClient, "_make_api_call", record_call):
            yield


def _iter_required_permissions(service, operation, arguments):
    action = f"{service}:{operation}"
    match service, operation:
        case "s3", "ListObjectsV2":
            yield RequiredPermission("s3:ListBucket", "Bucket")
        case "s3", _:
            yield RequiredPermission(
                f"s3:{_S3_ACTIONS.get(operation, operation)}", f"Bucket/{arguments['Key']}"
            )
        case "sqs", _:
            yield RequiredPermission(action, arguments["QueueUrl"].rpartition("/")[2])
        case "cloudformation", _:
            yield RequiredPermission(action, "Stack")
        case "dynamodb", "TransactWriteItems":
            parts = defaultdict(list)
            for item in arguments["TransactItems"]:
                ((kind, part),) = item.items()
                parts["ConditionCheckItem" if kind == "ConditionCheck" else f"{kind}Item"] += [part]
            for name, items in parts.items():
                yield RequiredPermission(
                    f"dynamodb:{name}", "Table", frozenset().union(*map(_get_partition_keys, items))
                )
        case "dynamodb", _:
            yield RequiredPermission(action, "Table", _get_partition_keys(arguments))
        case _:
            raise AssertionError(f"No role has a use for {action}.")


def _get_partition_keys(arguments):
    keys = [arguments[name] for name in ("Key", "Item") if name in arguments]
    keys += [key for table in arguments.get("RequestItems", {}).values() for key in table["Keys"]]
    if "KeyConditionExpression" in arguments:
        keys.append({"pk": arguments["ExpressionAttributeValues"][":pk"]})
    return frozenset(key["pk"]["S"] for key in keys)


def iter_statements(policies):
    """Yield the statements of a function's or role's `Policies`, resolving managed policies."""
    for policy in policies:
        if isinstance(policy, str):
            policy = TEMPLATE["Resources"][policy]["Properties"]
        yield from policy.get("PolicyDocument", policy)["Statement"]


def iter_grants(policies):
    for statement in iter_statements(policies):
        if statement["Effect"] == "Deny":
            assert statement.keys() == {"Effect", "Action", "NotResource"}
            assert statement["Action"] == "sqs:*", "Any other denial has to be modelled here."
            continue
        conditions = dict(statement.get("Condition", {}))
        partitions = conditions.pop("ForAllValues:StringLike", {"dynamodb:LeadingKeys": []})
        assert not conditions and partitions.keys() == {"dynamodb:LeadingKeys"}
        for action in _to_list(statement["Action"]):
            for resource in _to_list(statement["Resource"]):
                name = re.sub(r"\$\{|\.?Arn\}?", "", resource)
                yield GrantedPermission(action, name, tuple(partitions["dynamodb:LeadingKeys"]))


def find_denied_permissions(needs, grants):
    return {need for need in needs if not any(grant.matches_request(need) for grant in grants)}


def find_unused_grants(needs, grants):
    """Yield each grant, or the subset of its partition patterns, that nothing in `needs` uses."""
    for grant in grants:
        served = list(filter(grant.matches_request, needs))
        keys = {key for need in served for key in need.partitions}
        if not served:
            yield grant
        elif idle := [p for p in grant.partitions if not any(fnmatchcase(k, p) for k in keys)]:
            yield grant._replace(partitions=tuple(idle))


def _to_list(value):
    return value if isinstance(value, list) else [value]
