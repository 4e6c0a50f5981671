"""Measure how well the candidate pool meets nutrition goals, against Yum-me's Equation 1.

    python benchmarks/goals.py CATALOG

All 26 settings of calories, protein and fat that reduce or increase something, on the catalog's
meals, for a pool of a tenth. Figures are percentiles among those meals.
"""

import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from catalogs import publish_text

from palate.models.dish import Course
from palate.models.goals import Goal, GoalNutrient
from palate.nutrition.goals import choose_pool

NAMES = (GoalNutrient.CALORIES, GoalNutrient.PROTEIN, GoalNutrient.FAT)
SIGNS = {Goal.REDUCE: -1, Goal.MAINTAIN: 0, Goal.INCREASE: 1}


def select_pool_by_equation_1(percentiles, meals, goals):
    ranks = sum(-SIGNS[goal] * percentiles[name.nutrient][meals] for name, goal in goals.items())
    return meals[np.argsort(ranks, kind="stable")[: round(len(meals) / 10)]]


def select_pool_by_palate(percentiles, meals, goals):
    return choose_pool(percentiles, meals, goals).rows


def measure_pools(dishes, choose):
    percentiles = dishes.percentiles
    known = ~np.isnan([percentiles[name.nutrient] for name in NAMES]).any(axis=0)
    meals = np.flatnonzero(dishes.get_course_mask(Course.MEAL) & known)
    moves, drifts, distances, wrong = [], [], [], 0
    for setting in product(Goal, repeat=3):
        if set(setting) == {Goal.MAINTAIN}:
            continue
        goals = dict(zip(NAMES, setting, strict=True))
        pool = choose(percentiles, meals, goals)
        offsets = {name: 100 * percentiles[name.nutrient][pool] - 50 for name in NAMES}
        moved = [SIGNS[goal] * offsets[name].mean() for name, goal in goals.items() if SIGNS[goal]]
        kept = [offsets[name] for name, goal in goals.items() if not SIGNS[goal]]
        moves += moved
        wrong += min(moved) <= 0
        drifts += [abs(offset.mean()) for offset in kept]
        distances += [abs(offset).mean() for offset in kept]
    return {
        "meals": len(meals),
        "settings with a wrong-way nutrient": wrong,
        "mean move": float(np.mean(moves)),
        "smallest move": float(min(moves)),
        "maintained: a dish's mean distance from 50": float(np.mean(distances)),
        "maintained: the pool mean's distance from 50": float(np.mean(drifts)),
    }


if __name__ == "__main__":
    with TemporaryDirectory() as directory:
        dishes = publish_text(Path(sys.argv[1]), directory)
        ours, papers = (
            measure_pools(dishes, select_pool_by_palate),
            measure_pools(dishes, select_pool_by_equation_1),
        )
    print(f"{'':46} {'Palate':>8} {'Equation 1':>11}")
    for figure in ours:
        print(f"{figure:46} {ours[figure]:8.4g} {papers[figure]:11.4g}")
