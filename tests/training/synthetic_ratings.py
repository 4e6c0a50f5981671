"""Synthetic ratings: some users like fish, some like beans, and all prefer soup in cold weather."""

import random

from tests.support.catalogs import build_dish

SIDES = ("rice", "potatoes", "spinach", "carrots", "bread", "leeks", "peas", "kale")
MAINS = {"fish": "salmon", "beans": "lentils", "soup": "water"}


def build_dish_of_kind(kind, side):
    title = f"{side.title()} and {MAINS[kind].title()} {'Soup' if kind == 'soup' else 'Bowl'}"
    return build_dish(title, MAINS[kind], side, id=f"{kind}-{side}", course="main", tags=(kind,))


MENU = [build_dish_of_kind(kind, side) for kind in MAINS for side in SIDES]


def generate_history(users=60):
    """Generate rows of user, dish, rating and weather."""
    rng = random.Random(0)
    for number in range(users):
        own, other = ("fish", "beans") if number % 2 else ("beans", "fish")
        for side in rng.sample(SIDES, 5):
            yield f"{own}-eater-{number}", f"{own}-{side}", rng.choice((4, 5, 5)), "warm"
        for side in rng.sample(SIDES, 2):
            yield f"{own}-eater-{number}", f"{other}-{side}", rng.choice((1, 2)), "warm"
        for side in rng.sample(SIDES, 3):
            yield f"{own}-eater-{number}", f"soup-{side}", 4, "cold"


def write_table(path, rows, header="user,dish,rating,weather"):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return path


def get_dish_kinds(dish_ids):
    return {dish_id.partition("-")[0] for dish_id in dish_ids}
