"""Load the labelled sentences of warning_sentences.txt, and compare verdicts to them."""

from pathlib import Path

from palate.models.verdicts import Allergen

_PATH = Path(__file__).parents[1] / "ingredients/warning_sentences.txt"
_GROUPS = {"nuts": ("tree_nut", "peanut"), "gluten": ("gluten", "wheat"), "any": tuple(Allergen)}
_IMPLIED_DIETS = {
    "milk": ("vegan",),
    "egg": ("vegan",),
    "fish": ("vegan", "vegetarian", "kosher"),
    "crustacean": ("vegan", "vegetarian", "kosher"),
}
_LEVELS = {"contains": "certain", "conflicts": "certain", "maybe": "maybe", "unknown": "unknown"}


def load_sentences():
    """Return each sentence with its label."""
    lines = _PATH.read_text("utf-8").splitlines()
    rows = (line.rpartition("|") for line in lines if line and not line.startswith("#"))
    return [(sentence.strip(), label.strip()) for sentence, _, label in rows]


def expand_label(label):
    """Return the level of each allergen and diet that `label` names or implies."""
    levels = {}
    for word in label.split():
        name, level = word.removesuffix("?"), "maybe" if word.endswith("?") else "certain"
        levels = dict.fromkeys(_IMPLIED_DIETS.get(name, ()), level) | levels
        levels |= dict.fromkeys(map(str, _GROUPS.get(name, (name,))), level)
    return levels


def summarize_verdicts(verdicts):
    """Return the level of each verdict that is not clear, in the form of `expand_label`."""
    levels = {str(name): _LEVELS[value] for name, value in verdicts.items() if value in _LEVELS}
    if len(levels) == len(verdicts) and set(levels.values()) == {"unknown"}:
        return {"unknown": "certain"}
    return levels


def summarize_assessment(assessment):
    findings = {**assessment.allergens, **assessment.diets}
    return summarize_verdicts({name: finding.verdict for name, finding in findings.items()})
