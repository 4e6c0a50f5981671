"""Loads the templates, parsing `!Ref Name` as "Name" and `!If [a, b, c]` as its list."""

from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]


class _Loader(yaml.SafeLoader):
    pass


def _construct_untagged_node(loader, _tag, node):
    is_list = isinstance(node, yaml.SequenceNode)
    return loader.construct_sequence(node, deep=True) if is_list else node.value


_Loader.add_multi_constructor("!", _construct_untagged_node)


def read_template(path):
    return yaml.load((ROOT / path).read_text(), _Loader)


def get_resources_by_type(kind, template):
    """Return the properties of the resources of one type, keyed by logical ID."""
    resources = template["Resources"].items()
    return {
        name: resource.get("Properties", {})
        for name, resource in resources
        if resource["Type"] == kind
    }


def get_event_sources(function, kind):
    """Return the properties of a function's events of one type."""
    return [event["Properties"] for event in function["Events"].values() if event["Type"] == kind]


TEMPLATE = read_template("template.yaml")
TRAINING = read_template("infra/batch/template.yaml")
# Function properties, keyed by the names used in the registry.
DECLARED = {
    name.removesuffix("Function").lower(): function
    for name, function in get_resources_by_type("AWS::Serverless::Function", TEMPLATE).items()
}
