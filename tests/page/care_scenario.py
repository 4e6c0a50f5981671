"""Test data: a small catalog, a dietitian and a medical record, with markup in every name."""

import json
from contextlib import contextmanager
from itertools import product

from palate.bootstrap import create_local_context
from tests.support.api import DinerClient
from tests.support.catalogs import build_dish, publish_dishes
from tests.support.server import run_server

MARKUP = "<img src=x onerror=alert(1)><b>&amp;"
MEALS = [
    build_dish(
        f"{food.title()} {kind} {MARKUP}",
        f"100 g {food}",
        "1 onion",
        course="meal",
        calories=400 + 20 * number,
        protein_g=10 + number,
        sodium_mg=100 + 50 * number,
    )
    for number, (food, kind) in enumerate(
        product(("lentils", "rice", "chicken", "salmon"), ("soup", "stew", "salad"))
    )
]


@contextmanager
def serve_meal_catalog(data):
    publish_dishes(create_local_context(data), MEALS)
    with run_server("serve", "--data", data) as address:
        yield address


def create_invitation(diner, name="Ann"):
    return diner.call("POST", "/grants", {"client_name": name}).ok


def create_dietitian(diner, name=f"Dr {MARKUP}"):
    """Return a client that calls the diner's routes with a new dietitian's token."""
    account = diner.api.call(
        "POST", "/v1/dietitians", {"name": name}, create_invitation(diner)["code"]
    ).ok
    return DinerClient(diner.api, diner.id, account["token"])


def choose_file(tab, text):
    chosen = {"name": "record.json", "mimeType": "application/json", "buffer": text.encode()}
    tab.get_field("Choose a FHIR file").set_input_files(chosen)


def build_medical_record(*allergies, order=None):
    patient = {"patient": {"reference": "Patient/1"}}
    resources = [{"resourceType": "Patient", "id": "1", "name": [{"text": "Ann Lee"}]}]
    resources += [
        {"resourceType": "AllergyIntolerance", "category": ["food"], "code": {"text": text}}
        | patient
        for text in allergies
    ]
    if order:
        diet = {"status": "active", "intent": "order", "oralDiet": {"type": [{"text": order}]}}
        resources.append({"resourceType": "NutritionOrder"} | diet | patient)
    entries = [{"resource": resource} for resource in resources]
    return json.dumps({"resourceType": "Bundle", "type": "collection", "entry": entries})
