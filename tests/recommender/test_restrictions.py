"""Tests that every route applies the same restriction policy."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from palate.bootstrap import create_local_context
from palate.models.dish import Declaration
from tests.support.api import Api
from tests.support.catalogs import build_dish, publish_dishes


def get_recommended_ids(api, dishes, **profile):
    publish_dishes(api.app_context, dishes)
    return set(api.create_diner(**profile).get_recommended_ids("limit=500&course=any"))


def test_an_allergy_hides_contains_maybe_and_unknown_whatever_the_diet_policy(api):
    dishes = [
        build_dish("contains", "2 tbsp peanut butter"),
        build_dish("maybe", "rice", declaration=Declaration(may_contain=("peanut",))),
        build_dish("unknown line", "rice", "1 cup glorpnik"),
        build_dish("no ingredients"),
        build_dish("clear", "rice"),
    ]
    assert get_recommended_ids(api, dishes, allergens=["peanut"], diet_policy="allow_maybe") == {
        "clear"
    }


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("declared_only", {"a"}),
        ("standard", {"a", "b"}),
        ("allow_maybe", {"a", "b", "c"}),
    ],
)
def test_a_diner_chooses_how_sure_a_diet_must_be(api, policy, expected):
    dishes = [
        build_dish("a", "lentils", tags=("Vegetarian",)),
        build_dish("b", "lentils"),
        build_dish("c", "lentils", "2 cups stock"),
        build_dish("d", "lentils", "2 cups stock", "glorpnik"),
        build_dish("e", "lentils", "bacon"),
    ]
    assert get_recommended_ids(api, dishes, diets=["vegetarian"], diet_policy=policy) == expected


AVOIDABLE = [
    build_dish("a", "100 g shiitake", "rice"),
    build_dish("b", "1 bunch cilantro", "rice"),
    build_dish("c", "1 can coconut milk", "1 eggplant"),
    build_dish("d", "1 onion", title="Zanzibar Pilau"),
    build_dish("e", "rice", "glorpnik"),
]


@pytest.mark.parametrize(
    ("phrase", "hidden", "literal"),
    [
        ("Mushrooms", "a", False),
        ("coriander", "b", False),
        ("egg", "", False),
        ("milk", "", False),
        ("zanzibar", "d", True),
        ("mushrooms or onions", "ad", True),
    ],
)
def test_avoid_knows_families_and_says_when_it_matches_literally(api, phrase, hidden, literal):
    assert get_recommended_ids(api, AVOIDABLE, avoid=[phrase]) == set("abcd") - set(hidden)
    assert (
        "literally" in "".join(api.create_diner().update_profile(avoid=[phrase])["notes"])
    ) == literal


LIMITED = [
    build_dish("within", "beef", "salt to taste", calories=500, sodium_mg=600.1),
    build_dish("over", "beef", calories=500, sodium_mg=600.2),
    build_dish("unknown", "beef", calories=500),
    build_dish("estimated", "beef", calories=500, sodium_mg=300, quality="estimated"),
    build_dish("incomplete", "beef", calories=500, sodium_mg=300, quality="incomplete"),
    build_dish("100 g", "beef", calories=200, sodium_mg=300, per="100g"),
    build_dish("implausible", "500 g ground beef", title="Meatballs", calories=500, sodium_mg=0.2),
]


def test_only_a_firm_value_passes_a_limit(api):
    publish_dishes(api.app_context, LIMITED)
    diner = api.create_diner(limits={"sodium_mg": {"max": 600.1}})
    (only,) = diner.get("/recommendations")["dishes"]
    assert only["id"] == "within"
    assert "adds salt without an amount" in only["notes"][0]
    for dish in LIMITED[1:]:
        (objection,) = diner.get(f"/explanation?dish={dish.id}")["objections"]
        assert {"over": "600 mg"}.get(dish.id, dish.id) in objection["because"][0]
    assert api.create_diner().get("/recommendations?limit=1")["dishes"]


def test_lower_bounds_other_nutrients_and_required_tags(api):
    dishes = [
        build_dish("a", protein_g=30, potassium_mg=400, tags=("IDDSI-4",)),
        build_dish("b", protein_g=30, potassium_mg=400, tags=("IDDSI 5",)),
        build_dish("c", protein_g=30, potassium_mg=900, tags=("iddsi 4",)),
        build_dish("d", protein_g=10, potassium_mg=400, tags=("iddsi 4",)),
    ]
    limits = {"protein_g": {"min": 20}, "potassium_mg": {"max": 700}}
    assert get_recommended_ids(api, dishes, limits=limits, required_tags=["iddsi 4"]) == {"a"}


def test_when_nothing_fits_the_list_is_empty_and_says_why(api):
    publish_dishes(api.app_context, [build_dish("a", "milk", "rice"), build_dish("b", "beef")])
    diner = api.create_diner(
        allergens=["milk"], diets=["vegetarian"], limits={"iron_mg": {"min": 1}}
    )
    answer, quiz = diner.get("/recommendations"), diner.get("/quiz")
    assert answer["dishes"] == quiz["dishes"] == []
    assert "No dish has a reliable iron value" in answer["notes"][0]
    assert "“milk allergy” hides 1" in answer["notes"][1]
    assert quiz["done"]
    assert quiz["notes"] == answer["notes"][1:]


def test_the_survey_counts_what_each_restriction_removes_without_saving(api):
    publish_dishes(
        api.app_context,
        [build_dish("a", "milk"), build_dish("b", "beef", "butter"), build_dish("c", "rice")],
    )
    diner = api.create_diner(diets=["vegetarian"])
    tally = diner.call("POST", "/survey/preview", {"allergens": ["milk"]}).ok
    assert (tally["total"], tally["fitting"]) == (3, 1)
    assert [(r["name"], r["dishes"]) for r in tally["removed"]] == [("milk", 2), ("vegetarian", 1)]
    assert {dish["id"] for dish in diner.get("/dishes?course=any")["dishes"]} == {"a", "c"}

    why = diner.get("/explanation?dish=b")
    assert not why["fits"]
    assert "beef" in why["objections"][0]["because"][1]
    assert why["allergens"]["milk"]["verdict"] == "contains"
    assert "kitchen handling" in why["checked"]
    diner.call("GET", "/explanation?dish=z").expect_problem(404)


def test_presets_are_valid_profiles_with_a_source(sample_api):
    for preset in sample_api.create_diner().get("/survey")["presets"]:
        diner = sample_api.create_diner(allergens=preset["allergens"], limits=preset["limits"])
        assert 10 <= diner.get("/dishes")["meals"] < 170
        assert preset["source"]
        assert "not medical advice" in preset["notice"]


# The restrictions that each food violates, listed independently of the vocabulary.
RULES_OUT = {
    "rice": set(),
    "carrots": set(),
    "shiitake": {"mushrooms"},
    "peanuts": {"peanut"},
    "butter": {"milk", "vegan"},
    "eggs": {"egg", "vegan"},
    "spaghetti": {"gluten"},
    "bacon": {"vegan", "vegetarian", "halal"},
    "anchovies": {"fish", "vegan", "vegetarian"},
}
ALLERGENS, DIETS = ["peanut", "milk", "egg", "gluten", "fish"], ["vegan", "vegetarian", "halal"]
RULES_OUT["glorpnik"] = {*ALLERGENS, *DIETS, "mushrooms"}


def build_subset_strategy(choices, max_size):
    return st.lists(st.sampled_from(choices), max_size=max_size, unique=True)


recipes = st.tuples(
    build_subset_strategy(list(RULES_OUT), 3),
    st.none() | st.integers(100, 900),
    build_subset_strategy(["soft", "vegan"], 2),
)
profiles = st.fixed_dictionaries(
    {
        "allergens": build_subset_strategy(ALLERGENS, 2),
        "diets": build_subset_strategy(DIETS, 1),
        "diet_policy": st.sampled_from(["standard", "allow_maybe"]),
        "avoid": build_subset_strategy(["mushrooms"], 1),
        "limits": st.sampled_from([{}, {"sodium_mg": {"max": 600}}]),
        "required_tags": st.sampled_from([[], [], ["soft"]]),
        "goals": st.sampled_from([{}, {"sodium": "increase"}, {"fat": "reduce"}]),
    }
)


def is_dish_allowed(profile, foods, sodium, tags):
    ruled_out = set().union(*(RULES_OUT[food] for food in foods or ["glorpnik"]))
    return (
        ruled_out.isdisjoint(profile["allergens"] + profile["diets"] + profile["avoid"])
        and (not profile["limits"] or (sodium is not None and sodium <= 600))
        and set(profile["required_tags"]) <= set(tags)
    )


@settings(max_examples=30)
@given(st.lists(recipes, min_size=8, max_size=50), st.lists(profiles, min_size=2, max_size=3))
def test_no_route_returns_a_dish_that_the_screen_rejects(catalog, changes):
    dishes = [
        build_dish(
            f"Dish {number}.", *foods, tags=tags, **({"sodium_mg": sodium} if sodium else {})
        )
        for number, (foods, sodium, tags) in enumerate(catalog)
    ]
    with tempfile.TemporaryDirectory() as directory:
        api = Api(create_local_context(Path(directory)))
        publish_dishes(api.app_context, dishes)
        diner = api.create_diner()
        # Each profile inherits the open quiz screen and the picks from the previous profile.
        for profile in changes:
            diner.update_profile(**profile)
            answers = [screen := diner.get("/quiz")]
            if not screen["done"]:
                answers.append(diner.submit_answer(screen, [screen["dishes"][0]["id"]]).ok)
            for route in (
                "/recommendations?",
                "/dishes?",
                "/dishes?course=any&",
                "/dishes?offset=2&",
            ):
                answers.append(diner.get(f"{route}limit=99"))
            for dish, recipe in zip(dishes, catalog, strict=True):
                if not is_dish_allowed(profile, *recipe):
                    assert dish.id not in str(answers)
            assert diner.get("/explanation?dish=Dish 0.")["fits"] <= is_dish_allowed(
                profile, *catalog[0]
            )


def test_a_dish_let_in_by_allow_maybe_names_what_to_check(api):
    publish_dishes(
        api.app_context,
        [build_dish("Risotto", "rice", "1 litre stock"), build_dish("Dal", "lentils")],
    )
    diner = api.create_diner(diets=["vegetarian"], diet_policy="allow_maybe")
    notes = {dish["id"]: dish["notes"] for dish in diner.get("/recommendations")["dishes"]}
    assert notes == {"Risotto": ["It may not be vegetarian. Check: 1 litre stock."], "Dal": []}


def test_a_label_that_denies_a_diet_counts_for_the_stricter_ones_too(api):
    labels = ("Not suitable for vegans", "non-vegetarian", "Not too spicy")
    dishes = [build_dish(str(n), "rice", tags=(label,)) for n, label in enumerate(labels)]
    assert get_recommended_ids(api, dishes, diets=["vegan"]) == {"2"}
    assert get_recommended_ids(api, dishes, diets=["vegetarian"]) == {"0", "2"}


def test_a_link_to_another_recipe_is_shown_as_its_text(api):
    publish_dishes(
        api.app_context,
        [build_dish("Bowl", "1 cup [dal](Dal), warm"), build_dish("Dal", "lentils")],
    )
    dishes = api.create_diner(allergens=["peanut"]).get("/recommendations")["dishes"]
    assert {dish["id"]: dish["ingredients"] for dish in dishes}["Bowl"] == ["1 cup dal, warm"]
