"""Provides a table and a bucket under a stack name, on moto or on the emulator."""

import json
import secrets
from contextlib import contextmanager

import boto3
import pytest

from tests.support.emulator import run_emulator
from tests.support.template import TEMPLATE


def create_stack():
    """Create a stack and return its name, for `--stack`."""
    name, table = f"palate-{secrets.token_hex(4)}", TEMPLATE["Resources"]["Table"]["Properties"]
    shape = {key: table[key] for key in ("AttributeDefinitions", "KeySchema", "BillingMode")}
    template = {
        "Resources": {
            "Table": {"Type": "AWS::DynamoDB::Table", "Properties": shape | {"TableName": name}},
            "Bucket": {"Type": "AWS::S3::Bucket", "Properties": {"BucketName": name}},
        },
        "Outputs": {resource: {"Value": {"Ref": resource}} for resource in ("Table", "Bucket")},
    }
    client = boto3.client("cloudformation")
    client.create_stack(StackName=name, TemplateBody=json.dumps(template))
    client.get_waiter("stack_create_complete").wait(StackName=name, WaiterConfig={"Delay": 1})
    return name


@contextmanager
def on_the_emulator():
    """Run the emulator, and configure this process and its subprocesses to use it."""
    with run_emulator() as aws_environment, pytest.MonkeyPatch.context() as patch:
        for name, value in aws_environment.items():
            patch.setenv(name, value)
        patch.setattr(boto3, "DEFAULT_SESSION", None)
        yield
