"""Measure verdict coverage, the dishes allowed per diner, false negatives and throughput.

    python benchmarks/verdicts.py DATASETS [--half build|held-out] [--show]

DATASETS has `epicurious/recipes.jsonl`, `nutrition/recipes.jsonl`, `diet/ingredients.jsonl` and
`diet/recipes.jsonl`. The vocabulary was tuned on both halves of Epicurious, so neither is a blind
test; the held-out quarter of `nutrition` is. `--show` prints, for review, each recipe that Palate
marks as safe and its source does not.
"""

import argparse
import hashlib
import json
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean

from palate.ingredients.assessor import assess_catalog
from palate.ingredients.vocabulary import Vocabulary
from palate.models.dish import Dish

CLEAR = ("not_found", "no_conflict", "declared")
PUBLISHERS = ("allrecipes", "gousto", "bbcgoodfood")
MEAL_KIT_NAMES = {"sulphites": "sulphite", "soya": "soy"}
SPOONACULAR = {
    "vegetarian": "vegetarian", "vegan": "vegan", "glutenFree": "gluten", "dairyFree": "milk",
}  # fmt: skip
EDAMAM = {
    "Vegetarian": "vegetarian", "Vegan": "vegan", "Pescatarian": "pescatarian", "Kosher": "kosher",
    "Dairy-Free": "milk", "Egg-Free": "egg", "Fish-Free": "fish", "Crustacean-Free": "crustacean",
    "Mollusk-Free": "mollusc", "Tree-Nut-Free": "tree_nut", "Peanut-Free": "peanut",
    "Wheat-Free": "wheat", "Gluten-Free": "gluten", "Soy-Free": "soy", "Sesame-Free": "sesame",
    "Celery-Free": "celery", "Mustard-Free": "mustard", "Lupine-Free": "lupin",
    "Sulfite-Free": "sulphite",
}  # fmt: skip


def read_rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def parse_dish(row):
    fields = {
        name: row[name] for name in ("title", "ingredients", "tags", "directions") if row.get(name)
    }
    return Dish(id=str(row["id"])[:300], **fields)


def get_verdicts(assessment):
    findings = {**assessment.allergens, **assessment.diets}
    return {str(name): str(finding.verdict) for name, finding in findings.items()}


def get_split_name(dish):
    return "held-out" if hashlib.sha256(dish.id.encode()).digest()[0] % 2 else "build"


def evaluate_epicurious(path, half, vocabulary):
    dishes = [parse_dish(row) for row in read_rows(path)]
    start = time.process_time()
    assessments = list(assess_catalog(dishes, vocabulary))
    speed = len(dishes) / (time.process_time() - start)
    found = [
        get_verdicts(a)
        for dish, a in zip(dishes, assessments, strict=True)
        if get_split_name(dish) == half
    ]
    known = sum("unknown" not in dish_verdicts.values() for dish_verdicts in found) / len(found)
    print(f"Epicurious: {speed:,.0f} recipes a CPU second, with empty caches")
    print(f"{half} half, {len(found)} recipes: {known:.1%} have no unknown verdict")
    for name in found[0]:
        left, maybe = (
            sum(dish_verdicts[name] in accepted for dish_verdicts in found) / len(found)
            for accepted in (CLEAR, ["maybe"])
        )
        print(f"  {name:12} {left:6.1%} left, {maybe:6.1%} maybe")


def report_publishers(path, vocabulary):
    """Print each publisher's share of recipes that have no unknown verdict."""
    groups = defaultdict(list)
    for row in read_rows(path):
        groups[row["source"] if row["source"] in PUBLISHERS else "other sites"].append(
            parse_dish(row)
        )
    for publisher, dishes in groups.items():
        is_known = [
            "unknown" not in get_verdicts(a).values() for a in assess_catalog(dishes, vocabulary)
        ]
        held_out = [
            known for dish, known in zip(dishes, is_known, strict=True) if is_in_last_quarter(dish)
        ]
        print(
            f"{publisher}: {mean(is_known):.1%} of {len(dishes)} recipes have no unknown verdict, "
            f"and {mean(held_out):.1%} of the {len(held_out)} in the held-out quarter"
        )


def is_in_last_quarter(dish):
    digest = hashlib.sha256(dish.id.encode()).digest()
    return digest[0] % 2 == 1 and digest[1] % 2 == 0


def evaluate_meal_kit(path, vocabulary):
    rows = read_rows(path)
    dishes = [
        Dish(id=row["ingredient"], title="-", ingredients=[row["ingredient"]]) for row in rows
    ]
    declared, missed, free, read = 0, [], 0, 0
    for row, assessment in zip(rows, assess_catalog(dishes, vocabulary), strict=True):
        free += not row["allergens"]
        read += not row["allergens"] and assessment.fully_read
        for name in row["allergens"]:
            declared += 1
            if get_verdicts(assessment)[MEAL_KIT_NAMES.get(name, name)] == "not_found":
                missed.append(f"{row['ingredient']} ({name})")
    print(f"Meal kit: {declared - len(missed)} of {declared} declared allergens are not cleared")
    print(f"  cleared: {', '.join(missed)}")
    print(f"  {read} of {free} allergen-free names are fully recognised")


def list_source_exclusions(row):
    labels = row["labels"]
    if row["source"] == "spoonacular":
        return [name for label, name in SPOONACULAR.items() if labels[label] is False]
    if row["source"] == "edamam":
        return [name for label, name in EDAMAM.items() if label not in labels["healthLabels"]]
    return []


def evaluate_labelled_recipes(path, vocabulary, show):
    rows = read_rows(path)
    disputed = 0
    for row, assessment in zip(
        rows, assess_catalog([parse_dish(r) for r in rows], vocabulary), strict=True
    ):
        found = get_verdicts(assessment)
        if names := [name for name in list_source_exclusions(row) if found[name] in CLEAR]:
            disputed += 1
            if show:
                print(f"{names} {row['title']}: {'; '.join(row['ingredients'])}")
    print(f"Labelled recipes: {disputed} of {len(rows)} are cleared by Palate but not their source")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", type=Path)
    parser.add_argument("--half", choices=["build", "held-out"], default="held-out")
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    foods = Vocabulary.load()
    evaluate_epicurious(options.datasets / "epicurious/recipes.jsonl", options.half, foods)
    report_publishers(options.datasets / "nutrition/recipes.jsonl", foods)
    evaluate_meal_kit(options.datasets / "diet/ingredients.jsonl", foods)
    evaluate_labelled_recipes(options.datasets / "diet/recipes.jsonl", foods, options.show)
