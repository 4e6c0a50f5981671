"""Time a week's plan for varied profiles, and check it against the whole catalog.

    python benchmarks/plans.py CATALOG [SEED] [PROFILES]

Each plan is made through the handler, and its totals are recomputed from the stated nutrition.
For each rejected request, one integer program over all days and eligible dishes tests feasibility.
"""

import json
import os
import random
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

os.environ.update(POWERTOOLS_LOG_LEVEL="ERROR", POWERTOOLS_METRICS_DISABLED="true")

import highspy
import numpy as np
from catalogs import publish_text

from palate.bootstrap import create_local_context
from palate.models.dish import Course
from palate.models.nutrients import Nutrient
from palate.recommender.restrictions import apply_restrictions
from palate.services.dish_lookup import get_dishes
from palate_cli.gateway import build_http_event
from palate_functions.registry import find_resolver

DAYS, MEALS, SOLVER_TIMEOUT_SECONDS = 7, 3, 120


def generate_profile_and_request(rng):
    """Return a random profile and request, from unconstrained to bounds few catalogs can meet."""

    def sample_choices(share, choices):
        return rng.sample(choices, rng.choice([1, 1, 2])) if rng.random() < share else []

    goals = sample_choices(0.6, ["calories", "protein", "fat", "sodium"])
    profile = {
        "diets": sample_choices(
            0.4, ["vegetarian", "vegetarian", "pescatarian", "vegan", "halal", "kosher"]
        ),
        "allergens": sample_choices(
            0.5, ["peanut", "tree_nut", "milk", "egg", "gluten", "soy", "fish"]
        ),
        "avoid": sample_choices(0.3, ["mushroom", "cilantro", "pork", "olive"]),
        "goals": {name: rng.choice(["reduce", "increase"]) for name in goals},
        "daily_limits": {},
    }
    calories, width = rng.randrange(1200, 2700, 100), rng.choice([100, 200, 400])
    daily = {"calories": {"min": calories, "max": calories + width}}
    if rng.random() < 0.5:
        profile["daily_limits"]["sodium_mg"] = {"max": rng.choice([1000, 1500, 2000, 2300])}
    if rng.random() < 0.15:
        profile["daily_limits"]["protein_g"] = {"max": rng.choice([40, 50, 60])}
    elif rng.random() < 0.5:
        daily["protein_g"] = {"min": round(calories * rng.uniform(0.12, 0.28) / 4)}
    if rng.random() < 0.4:
        daily["fat_g"] = {"max": round(calories * rng.uniform(0.25, 0.45) / 9)}
    return profile, daily


def has_bound_violation(plan, bounds):
    ids = [meal["dish"]["id"] for day in plan["days"] for meal in day["meals"]]
    totals = (
        (sum(meal["dish"]["nutrition"][name] for meal in day["meals"]), limit)
        for day in plan["days"]
        for name, limit in bounds
    )
    outside = any(not e.get("min", 0) <= total <= e.get("max", np.inf) for total, e in totals)
    return outside or len(set(ids)) != DAYS * MEALS


def is_plan_feasible(dishes, profile, bounds):
    """Return whether any plan meets `bounds`, or None if the solver times out."""
    amounts = [dishes.get_reliable_amounts(Nutrient(name)) for name, _ in bounds]
    allowed = apply_restrictions(dishes, profile.restrictions).allowed & ~np.isnan(amounts).any(
        axis=0
    )
    rows = np.flatnonzero(
        allowed & dishes.get_course_mask(Course.MEAL, Course.STARTER, Course.SIDE)
    )
    if len(rows) < DAYS * MEALS:
        return False
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("time_limit", float(SOLVER_TIMEOUT_SECONDS))
    eaten = highs.addBinaries(DAYS, len(rows), out_array=True)
    highs.addConstrs(eaten.sum(axis=0) <= 1)
    for day in eaten:
        highs.addConstr(day.sum() == MEALS)
        for nutrient_amounts, (_, limit) in zip(amounts, bounds, strict=True):
            highs.addConstr(
                limit.get("min", 0) <= (day * nutrient_amounts[rows]).sum() <= limit.get("max", 1e9)
            )
    highs.run()
    status = highspy.HighsModelStatus
    return {status.kOptimal: True, status.kInfeasible: False}.get(highs.getModelStatus())


def run_benchmark(app_context, seed, profiles):
    rng, seconds, outcomes = random.Random(seed), [], Counter()

    def send_request(method, path, body, token=""):
        headers = [("Authorization", f"Bearer {token}")]
        event = build_http_event(method, path, headers, json.dumps(body).encode())
        response = find_resolver(path).handle(event, app_context)
        return response["statusCode"], json.loads(response["body"])

    for _ in range(profiles):
        profile, daily = generate_profile_and_request(rng)
        diner = send_request("POST", "/v1/diners", {})[1]
        at, token = f"/v1/diners/{diner['id']}", diner["token"]
        send_request("PATCH", f"{at}/profile", profile, token)
        quiz = send_request("GET", f"{at}/quiz", {}, token)[1]
        while not quiz["done"]:
            liked = [
                dish["id"] for dish in quiz["dishes"] if hash(tuple(dish["id"].encode())) % 3 == 0
            ]
            quiz = send_request(
                "POST", f"{at}/quiz/answers", {"step": quiz["step"], "liked": liked}, token
            )[1]
        started = time.process_time()
        status, plan = send_request("POST", f"{at}/plan", {"daily": daily}, token)
        seconds.append(time.process_time() - started)
        bounds = [*daily.items(), *profile["daily_limits"].items()]
        if status == 201:
            outcomes["broke a bound" if has_bound_violation(plan, bounds) else "found"] += 1
            continue
        assert status == 422, plan
        stored = app_context.diners.require(diner["id"]).profile
        truth = is_plan_feasible(get_dishes(app_context), stored, bounds)
        outcomes[{True: "missed", False: "none exists", None: "undecided"}[truth]] += 1
        if truth is not False:
            print(f"{truth}: {plan['detail']}", file=sys.stderr)
    print(dict(outcomes))
    tenths = quantiles(seconds, n=10)
    print(f"CPU s: median {median(seconds):.2f}, 90% {tenths[-1]:.2f}, worst {max(seconds):.2f}")


if __name__ == "__main__":
    catalog, seed, profiles = [*sys.argv[1:], *["0", "100"][len(sys.argv) - 2 :]]
    with TemporaryDirectory() as directory:
        publish_text(Path(catalog), directory)
        run_benchmark(create_local_context(Path(directory)), int(seed), int(profiles))
