"""CloudWatch metrics and log fields, which alarms and dashboards select by name."""

import json
import re

from tests.contract.recordings import assert_matches_recording
from tests.support.template import TEMPLATE, get_resources_by_type, read_template

METRIC_FILTERS = get_resources_by_type(
    "AWS::Logs::MetricFilter", read_template("infra/alarms.yaml")
)


def test_metrics_match_the_recording(scenario):
    lines = [
        f"{group['Namespace']} {group['Dimensions']} {metric['Name']}: {metric['Unit']}"
        for line in scenario.metric_lines
        for group in json.loads(line)["_aws"]["CloudWatchMetrics"]
        for metric in group["Metrics"]
    ]
    assert_matches_recording("metrics", lines)


def test_log_fields_match_the_recording(scenario):
    records = map(json.loads, scenario.log_lines)
    lines = [f"{record['level']}: {field}" for record in records for field in record]
    assert_matches_recording("log_fields", lines)


def test_each_metric_filter_selects_a_logged_field(scenario):
    (api,) = get_resources_by_type("AWS::Serverless::HttpApi", TEMPLATE).values()
    access_log_fields = json.loads(api["AccessLogSettings"]["Format"])
    records = [json.loads(line) for line in scenario.log_lines]
    assert {metric_filter["LogGroupName"] for metric_filter in METRIC_FILTERS.values()} == {
        "Logs",
        "ApiLogs",
    }
    for metric_filter in METRIC_FILTERS.values():
        field, value = re.search(r'\$\.(\w+) = "(\w+)"', metric_filter["FilterPattern"]).groups()
        if metric_filter["LogGroupName"] == "ApiLogs":
            assert field in access_log_fields
        else:
            assert any(record.get(field) == value for record in records), field
