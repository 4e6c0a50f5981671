"""Tests that the stack's default configuration is secure and within AWS's limits."""

import re
from fnmatch import fnmatchcase

import pytest

from palate.bootstrap import create_membership_policy, create_photo_quota
from palate.common.settings import Settings
from palate.models.membership import MembershipPolicy
from palate.repositories.photo_quota import PhotoQuota
from palate_functions.http.access import get_accepted_credentials
from tests.support.template import (
    DECLARED,
    TEMPLATE,
    TRAINING,
    get_event_sources,
    get_resources_by_type,
    read_template,
)

ALARMS = read_template("infra/alarms.yaml")
RESOURCES = TEMPLATE["Resources"]
API = RESOURCES["Api"]["Properties"]
SITE = RESOURCES["Site"]["Properties"]["DistributionConfig"]
ROUTES = {
    name: [f"{event['Method']} {event['Path']}" for event in get_event_sources(function, "HttpApi")]
    for name, function in DECLARED.items()
}
ALL_ROUTES = [route for routes in ROUTES.values() for route in routes]
DEFAULTS = {name: parameter["Default"] for name, parameter in TEMPLATE["Parameters"].items()}


def test_the_data_is_private_encrypted_backed_up_and_kept():
    for name in ("Table", "Bucket", "BucketPolicy"):
        assert RESOURCES[name]["DeletionPolicy"] == "RetainExceptOnCreate"
        assert RESOURCES[name]["UpdateReplacePolicy"] == "Retain"
    table, bucket = (RESOURCES[name]["Properties"] for name in ("Table", "Bucket"))
    assert table["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"]
    assert table["TimeToLiveSpecification"] == {"AttributeName": "expires", "Enabled": True}
    assert list(bucket["PublicAccessBlockConfiguration"].values()) == [True] * 4
    assert bucket["BucketEncryption"]
    (only_tls,) = RESOURCES["BucketPolicy"]["Properties"]["PolicyDocument"]["Statement"]
    assert only_tls["Effect"] == "Deny"
    assert only_tls["Condition"] == {"Bool": {"aws:SecureTransport": "false"}}
    assert all(
        q["SqsManagedSseEnabled"]
        for q in get_resources_by_type("AWS::SQS::Queue", TEMPLATE).values()
    )


def test_logs_expire_and_the_apis_names_nobody():
    groups = get_resources_by_type("AWS::Logs::LogGroup", TEMPLATE)
    assert {group["RetentionInDays"] for group in groups.values()} == {"LogDays"}
    assert TEMPLATE["Globals"]["Function"]["LoggingConfig"]["LogGroup"] in groups
    logged = set(re.findall(r"\$context\.([\w.]+)", API["AccessLogSettings"]["Format"]))
    assert logged <= {"requestId", "routeKey", "status", "responseLatency"}


def test_the_parameters_defaults_are_those_of_a_local_installation():
    settings = {}
    for function in (TEMPLATE["Globals"]["Function"], *DECLARED.values()):
        variables = function.get("Environment", {}).get("Variables", {})
        settings |= {key: str(DEFAULTS[ref]) for key, ref in variables.items() if ref in DEFAULTS}
    assert settings.keys() >= {"PALATE_OPEN_SIGN_UP", "PALATE_IDLE_DAYS"}
    assert create_membership_policy(Settings(settings)) == MembershipPolicy()
    assert create_photo_quota(Settings(settings)) == PhotoQuota()


def test_cors_is_off_and_api_gateway_is_left_to_answer_a_preflight():
    condition, cors, otherwise = API["CorsConfiguration"]
    assert (condition, otherwise, DEFAULTS["CorsOrigins"]) == ("HasCors", "AWS::NoValue", "")
    assert {route.split()[0] for route in ALL_ROUTES} == set(cors["AllowMethods"])


def test_throttles_are_for_routes_that_exist():
    """Check throttled routes, because a throttle on an unknown route fails the deployment."""
    assert {"POST /v1/diners"} <= API["RouteSettings"].keys() <= set(ALL_ROUTES)
    for settings in (API["DefaultRouteSettings"], *API["RouteSettings"].values()):
        assert settings.keys() == {"ThrottlingRateLimit", "ThrottlingBurstLimit"}
    assert DEFAULTS["CostlyRequestsPerSecond"] < DEFAULTS["RequestsPerSecond"]


@pytest.mark.parametrize("name", ROUTES)
def test_cloudfront_caches_only_what_anybody_may_get(name):
    for route in (route for route in ROUTES[name] if "{proxy+}" not in route):
        method, path = route.split()
        matching = (b for b in SITE["CacheBehaviors"] if fnmatchcase(path, b["PathPattern"]))
        behaviour = next(matching, SITE["DefaultCacheBehavior"])
        assert behaviour["ResponseHeadersPolicyId"][-1] == "SecurityHeaders"
        if name == "web" and path not in ("/v1/health", "/v1/openapi.json"):
            assert behaviour["CachePolicyId"] == "PublicCaching"
            assert (method, get_accepted_credentials(method, path)) == ("GET", ())
            assert "OriginRequestPolicyId" not in behaviour
        else:
            assert behaviour["CachePolicyId"][-1] == "CachingDisabled"
            assert behaviour["OriginRequestPolicyId"][-1] == "AllViewerExceptHostHeader"
            assert method in behaviour["AllowedMethods"]


def test_every_alarm_tells_the_topic():
    for template, topic in ((ALARMS, "Topic"), (TRAINING, "AlarmTopic")):
        alarms = get_resources_by_type("AWS::CloudWatch::Alarm", template).values()
        assert {tuple(alarm["AlarmActions"]) for alarm in alarms} == {(topic,)}


@pytest.mark.parametrize(("name", "template"), [("Alarms", ALARMS), ("Training", TRAINING)])
def test_a_nested_stack_is_given_its_parameters(name, template):
    assert RESOURCES[name]["Properties"]["Parameters"].keys() == template["Parameters"].keys()


def test_nothing_is_billed_by_the_hour():
    kinds = {
        r["Type"]
        for template in (TEMPLATE, ALARMS, TRAINING)
        for r in template["Resources"].values()
    }
    hourly = (
        r"EC2::(NatGateway|EIP|Instance|VPCEndpoint)$|ECS::Service|LoadBalanc|RDS|Cache::|Kinesis"
    )
    assert not [kind for kind in kinds if re.search(hourly, kind)]
    assert RESOURCES["Table"]["Properties"]["BillingMode"] == "PAY_PER_REQUEST"
    assert "Provisioned" not in str(TEMPLATE)


@pytest.mark.parametrize("name", DECLARED)
def test_a_queue_gives_its_function_time_and_hears_of_single_failures(name):
    timeout = DECLARED[name].get("Timeout", TEMPLATE["Globals"]["Function"]["Timeout"])
    assert timeout < 30 or not ROUTES[name], "API Gateway waits no longer."
    for source in get_event_sources(DECLARED[name], "SQS"):
        queue = RESOURCES[source["Queue"].removesuffix(".Arn")]["Properties"]
        assert queue["VisibilityTimeout"] >= 6 * timeout
        assert source["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
        assert source["ScalingConfig"]["MaximumConcurrency"]


def test_routes_and_policies_are_within_the_quotas():
    assert len(ALL_ROUTES) <= 300
    for name, function in DECLARED.items():
        # sam adds one policy statement per route, of about 450 bytes plus the path length.
        assert sum(450 + len(route) for route in ROUTES[name]) <= 20 * 1024
        # sam adds two managed policies: one for logs and one for a queue.
        assert sum(isinstance(policy, str) for policy in function["Policies"]) + 2 <= 10
