"""Small input files for the commands. Invalid rows make the outputs list their problems."""

import json
import random
from pathlib import Path

from tests.photos.images import generate_photo
from tests.support.template import ROOT
from tests.training.synthetic_ratings import MENU, generate_history, write_table

(SAMPLE_CATALOG,) = ROOT.glob("infra/cli/**/catalog.jsonl")
SAMPLE_DISHES = [json.loads(line) for line in SAMPLE_CATALOG.read_text("utf-8").splitlines()]
LABELS = ("pizza", "salad", "soup")
MENU_TEXT = """id,title,ingredients,price,currency,calories,tags,description,allergens
dal,Dal,lentils; salt,4.5,EUR,400,vegan,A lentil stew,celery
,,rice,,,,,,
"""


def write_inputs():
    """Write all input files to the working directory."""
    _write_photos()
    _write_catalogs()
    _write_ratings()
    Path("labels.txt").write_text("\n".join(LABELS))
    Path("vocabulary.txt").write_text("zorble: sesame\n")
    Path("menu.csv").write_text(MENU_TEXT)


def _write_photos():
    for split, seeds in (("train", range(4)), ("test", range(4, 6))):
        for label in LABELS:
            directory = Path("photos", split, label)
            directory.mkdir(parents=True)
            for seed in seeds:
                (directory / f"{seed}.png").write_bytes(generate_photo(label, seed))
    Path("logo.png").write_bytes(generate_photo("logo"))


def _write_catalogs():
    """The second catalog adds an allergen to one dish and removes another dish."""
    pizza = {"id": "Pizza", "title": "Pizza", "course": "meal", "calories": 800}
    pizza |= {"ingredients": ["flour", "tomato"], "image": "photos/train/pizza/0.png"}
    flawed_dishes = [
        {"id": "logo", "title": "Toast", "ingredients": ["qwzx"], "image": "logo.png"},
        {"id": "ham", "title": "Ham", "ingredients": ["ham"], "tags": ["vegan"], "protein": 900},
        {"id": "untitled"},
    ]
    rated_dishes = [
        {"id": dish.id, "title": dish.title, "ingredients": dish.ingredients, "course": "meal"}
        for dish in MENU
    ]
    shared_dishes = [*flawed_dishes, *rated_dishes, *SAMPLE_DISHES[:-1]]
    for name, dishes in {
        "catalog.jsonl": [pizza, *shared_dishes, SAMPLE_DISHES[-1]],
        "changed.jsonl": [pizza | {"ingredients": ["flour", "ham", "egg"]}, *shared_dishes],
        "small.jsonl": [pizza, *flawed_dishes],
    }.items():
        Path(name).write_text("".join(json.dumps(dish) + "\n" for dish in dishes))


def _write_ratings():
    # More events than `now#feedback` holds, so that a `past#N` document is written.
    long_history = [("regular", f"retired-{index}", 4, "warm") for index in range(300)]
    invalid_row = ("regular", "", 4, "warm")
    write_table(Path("ratings.csv"), [*generate_history(), *long_history, invalid_row])
    write_table(Path("few-ratings.csv"), generate_history(20))
    write_table(Path("items.csv"), [(dish.id, *dish.tags) for dish in MENU], "item,cuisine")
    generator = random.Random(0)
    quiz_rows = [
        (user, dish["id"], generator.choice((4, 5) if (index + user) % 2 else (1, 2)))
        for user in range(20)
        for index, dish in enumerate(SAMPLE_DISHES[:52])
    ]
    write_table(Path("quiz-ratings.csv"), quiz_rows, "user,dish,rating")
