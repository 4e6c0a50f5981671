"""Deploys the template on the emulator, and works around the emulator's missing features."""

import json
import re
from contextlib import contextmanager

import httpx

from palate_cli.gateway import decode_response_body
from palate_functions.registry import FUNCTIONS, find_resolver
from tests.support.api import ApiResponse, HttpApi
from tests.support.artefacts import BUCKET, run_sam
from tests.support.emulator import create_aws_client


class Deployment:
    def __init__(self, built, aws_environment, name="palate"):
        self.built, self.aws_environment, self.name = built, aws_environment, name
        self.stacks = create_aws_client("cloudformation", aws_environment)

    def deploy(self, **parameters):
        overrides = [f"{name}={value}" for name, value in parameters.items()]
        run_sam(
            *("deploy", "--template", self.built.template, "--stack-name", self.name),
            *("--s3-bucket", BUCKET, "--capabilities", "CAPABILITY_IAM"),
            *(("--parameter-overrides", *overrides) if overrides else ()),
            environment=self.aws_environment | {"SAM_CLI_POLL_DELAY": "0.2"},
        )
        (stack,) = self.stacks.describe_stacks(StackName=self.name)["Stacks"]
        self.outputs = {output["OutputKey"]: output["OutputValue"] for output in stack["Outputs"]}
        pages = self.stacks.get_paginator("list_stack_resources").paginate(StackName=self.name)
        self.ids = {
            resource["LogicalResourceId"]: resource["PhysicalResourceId"]
            for resource in pages.search("StackResourceSummaries")
        }

    @property
    def expanded(self):
        """Return the template as processed by CloudFormation."""
        found = self.stacks.get_template(StackName=self.name, TemplateStage="Processed")
        return found["TemplateBody"]

    def add_routes(self):
        """Create the routes, since the emulator ignores the OpenAPI document that sam generates."""
        gateway, api = create_aws_client("apigatewayv2", self.aws_environment), self.ids["Api"]
        functions = create_aws_client("lambda", self.aws_environment)
        document = self.expanded["Resources"]["Api"]["Properties"]["Body"]
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                expected = operation["x-amazon-apigateway-integration"]
                name = re.search(r"\$\{(\w+Function)\.Arn\}", str(expected["uri"]))[1]
                function = functions.get_function_configuration(FunctionName=self.ids[name])
                integration = gateway.create_integration(
                    ApiId=api,
                    IntegrationType="AWS_PROXY",
                    IntegrationUri=function["FunctionArn"],
                    PayloadFormatVersion=expected["payloadFormatVersion"],
                )
                target = f"integrations/{integration['IntegrationId']}"
                gateway.create_route(ApiId=api, RouteKey=f"{method.upper()} {path}", Target=target)

    def invoke(self, event):
        """Invoke a function directly, since the emulator's API Gateway omits stage variables."""
        gateway, handler = (
            create_aws_client("apigatewayv2", self.aws_environment),
            find_resolver(event["rawPath"]),
        )
        stage = gateway.get_stage(ApiId=self.ids["Api"], StageName="$default")
        (name,) = (name for name, function in FUNCTIONS.items() if function is handler)
        answer = create_aws_client("lambda", self.aws_environment).invoke(
            FunctionName=self.ids[f"{name.title()}Function"],
            Payload=json.dumps(event | {"stageVariables": stage["StageVariables"]}),
        )
        response = json.load(answer["Payload"])
        return ApiResponse(
            response["statusCode"], response["headers"], decode_response_body(response)
        )

    @contextmanager
    def open_site(self):
        """Yield the API through CloudFront, with the emulator's API Gateway as the origin."""
        cloudfront, here = (
            create_aws_client("cloudfront", self.aws_environment),
            self.aws_environment["AWS_ENDPOINT_URL"],
        )
        found = cloudfront.get_distribution_config(Id=self.ids["Site"])
        (origin,) = found["DistributionConfig"]["Origins"]["Items"]
        origin |= {
            "DomainName": "127.0.0.1",
            "OriginPath": f"/_aws/execute-api/{self.ids['Api']}/$default",
        }
        origin["CustomOriginConfig"] |= {
            "OriginProtocolPolicy": "http-only",
            **dict.fromkeys(["HTTPPort", "HTTPSPort"], httpx.URL(here).port),
        }
        cloudfront.update_distribution(
            Id=self.ids["Site"],
            IfMatch=found["ETag"],
            DistributionConfig=found["DistributionConfig"],
        )
        viewer = {"host": self.outputs["CloudFrontDomain"], "x-forwarded-proto": "https"}
        with httpx.Client(base_url=here, headers=viewer, timeout=60, trust_env=False) as site:
            yield HttpApi(site)
