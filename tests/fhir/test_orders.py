import pytest

from tests.fhir.records import (
    build_bundle,
    build_coded_concept,
    build_diet_order,
    build_nutrient,
    build_order,
    format_restrictions,
    get_findings,
    get_single_finding,
)


def summarize_finding(finding):
    return finding["outcome"], format_restrictions(finding["restrictions"])


@pytest.mark.parametrize(
    ("source_text", "expected"),
    [
        ("Gluten- and dairy-free", "gluten milk"),
        ("No pork, beef or shellfish", "crustacean mollusc -beef -pork"),
        ("No cheese", "-cheese"),
        ("Lactose free", "milk"),
        ("Coeliac diet", "gluten"),
        ("Vegan, nut free", "peanut tree_nut vegan"),
        (
            build_coded_concept("halal", system="http://terminology.hl7.org/CodeSystem/diet"),
            "halal",
        ),
        ("Regular diet", ""),
        ("Sodium <2,000 mg/day", "sodium_mg<2000/day"),
        ("No more than 60 g carbs per meal", "carbohydrate_g<60/meal"),
        ("Protein at least 70 g daily; no grapefruit", "-grapefruit protein_g>70/day"),
        ("vitamin B12 min 2.4 µg per 24 h", "vitamin_b12_ug>2.4/day"),
    ],
)
def test_understood_words(reader, source_text, expected):
    assert summarize_finding(get_single_finding(reader, build_diet_order(source_text))) == (
        "understood",
        expected,
    )


@pytest.mark.parametrize(
    ("source_text", "kept"),
    [
        ("Fish", ""),
        ("Seafood", ""),
        ("Not vegetarian", ""),
        ("No vegan diet", ""),
        ("No gluten free bread", ""),
        ("No pork, chicken ok", "-pork"),
        ("No eggs, extra milk", "egg"),
        ("No food", ""),
        ("No regular diet", ""),
        ("Fat free", ""),
        ("No protein", ""),
        ("Diet", ""),
        ("NPO", ""),
        (build_coded_concept("182923009"), ""),
        (build_coded_concept("33489005"), ""),
        (build_coded_concept("386619000"), ""),
        ("1800 kcal", ""),
        ("Protein max 0.8 g/kg/day", ""),
        ("Sodium max 1,5 g a day", ""),
        ("Sodium max 1.500 mg a day", ""),
        ("Sodium max 1.5-2 g a day", ""),
        ("Sodium max 2 g a day, on dialysis days", ""),
        ("Vegan, sodium and potassium max 2 g a day", "vegan"),
    ],
)
def test_unresolved_words(reader, source_text, kept):
    assert summarize_finding(get_single_finding(reader, build_diet_order(source_text))) == (
        "unresolved",
        kept,
    )


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (build_nutrient(build_coded_concept("39972003"), 2, "g/d", "<="), "sodium_mg<2000/day"),
        (build_nutrient("Salt", 5, "g/d", "<"), "sodium_mg<1966.97/day"),
        (build_nutrient("Sodium", 100, "mmol/d", "<"), "sodium_mg<2299/day"),
        (build_nutrient("Potassium", 60, "meq/d", "<"), "potassium_mg<2346/day"),
        (build_nutrient("Calcium", 50, "meq/d", ">"), "calcium_mg>1002/day"),
        (build_nutrient("Energy", 8368, "kJ/d", "<"), "calories<2000/day"),
        (build_nutrient("Energy", 600, "[Cal]/{meal}", "<"), "calories<600/meal"),
        (build_nutrient("Protein", 20, "g/{meal}", ">="), "protein_g>20/meal"),
    ],
)
def test_amounts(reader, entry, expected):
    assert summarize_finding(get_single_finding(reader, build_diet_order(nutrient=[entry]))) == (
        "understood",
        expected,
    )


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        (build_nutrient("Sodium", 2, "g/d"), "a maximum, a minimum or a target"),
        (build_nutrient("Sodium", 2, "g", "<"), "for a day or for a meal"),
        (build_nutrient("Sodium", 2, "mg/d", "<"), "Check the unit"),
        (build_nutrient("Sugar", -2, "g/d", "<"), "Check the unit"),
        (build_nutrient("Sugar", 1e300, "g/d", "<"), "Check the unit"),
        (build_nutrient("Sodium", None, "g/d", "<"), "no amount"),
        (build_nutrient(build_coded_concept("39972003", text="Salt"), 5, "g/d", "<"), "one amount"),
        (build_nutrient("Phosphorus", 30, "meq/d", "<"), "one amount"),
        (build_nutrient("Protein", 1, "g/kg/d", "<"), "kg"),
        (build_nutrient("Energy", 1800, "cal/d", "<"), "cal"),
        (build_nutrient("Fat", 30, "g%/d", "<"), "percent"),
        (build_nutrient(build_coded_concept("33463005"), 1500, "mL/d", "<"), "fluids"),
        (
            {"modifier": {"text": "Sodium"}, "amount": {"value": 2, "unit": "mg", "code": "g"}},
            "one amount",
        ),
    ],
)
def test_unclear_amounts(reader, entry, reason):
    finding = get_single_finding(reader, build_diet_order(nutrient=[entry]))
    assert summarize_finding(finding) == ("unresolved", "")
    assert reason in finding["reasons"][0]


def test_the_diets_name_says_which_side_an_amount_is(reader):
    found = get_findings(
        reader, build_diet_order("Low sodium diet", nutrient=[build_nutrient("Sodium", 2, "g/d")])
    )
    assert list(map(summarize_finding, found)) == [
        ("understood", ""),
        ("understood", "sodium_mg<2000/day"),
    ]


def test_a_minimum_is_not_the_amount_of_a_low_diet(reader):
    name, _ = get_findings(
        reader, build_diet_order("Low fat", nutrient=[build_nutrient("Fat", 20, "g/d", ">")])
    )
    assert name["outcome"] == "unresolved"


@pytest.mark.parametrize(
    "record",
    [
        build_diet_order(texture=[{"modifier": {"text": "Minced"}}]),
        build_diet_order(fluidConsistencyType=[{"text": "Mildly thick"}]),
        build_diet_order(instruction="Sit upright to eat"),
        build_order(supplement=[{"productName": "Fortifizz"}]),
        build_order(enteralFormula={"baseFormulaProductName": "Tubamix"}),
        build_order(note=[{"text": "Review on Monday"}]),
        build_order(instantiatesUri=["urn:example:protocol"]),
        build_order(excludeFoodModifier=[{"text": "Vegan"}]),
        build_order(excludeFoodModifier=[{"text": "Regular diet"}]),
        build_order(),
    ],
)
def test_what_palate_cannot_apply_is_asked_about(reader, record):
    assert summarize_finding(get_single_finding(reader, record)) == ("unresolved", "")


def test_preferences_and_exclusions(reader):
    record = build_order(
        foodPreferenceModifier=[{"text": "Kosher"}],
        excludeFoodModifier=[
            build_coded_concept("227493005", "Cashew Nut"),
            {"text": "Eggs, mushrooms"},
        ],
    )
    formatted = [
        format_restrictions(finding["restrictions"]) for finding in get_findings(reader, record)
    ]
    assert formatted == ["kosher", "-cashew", "egg -mushroom"]


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        *(({"status": s}, "set_aside") for s in ("revoked", "completed", "entered-in-error")),
        *(({"status": s}, "unresolved") for s in ("draft", "on-hold", "unknown", None)),
        *(({"intent": s}, "unresolved") for s in ("proposal", "plan", "option", None)),
    ],
)
def test_an_order_that_is_not_in_force(reader, fields, outcome):
    assert summarize_finding(get_single_finding(reader, build_diet_order("Vegan") | fields)) == (
        outcome,
        "",
    )


@pytest.mark.parametrize(
    ("repeat", "expected"),
    [
        ({"boundsPeriod": {"start": "2001"}, "frequency": 3, "period": 1}, ("understood", "vegan")),
        ({"boundsPeriod": {"end": "2999-01-01"}}, ("understood", "vegan")),
        ({"boundsPeriod": {"end": "2001-01-01T10:00:00Z"}}, ("unresolved", "")),
        ({"boundsPeriod": {"start": "2999-01"}}, ("unresolved", "")),
        ({"boundsPeriod": {"end": "31/12/2001"}}, ("unresolved", "")),
        ({"frequency": 3.0}, ("understood", "vegan")),
        ({"dayOfWeek": ["fri"]}, ("unresolved", "")),
        ({"frequency": 1, "period": 1, "periodUnit": "d"}, ("unresolved", "")),
    ],
)
def test_schedules(reader, repeat, expected):
    assert (
        summarize_finding(
            get_single_finding(reader, build_diet_order("Vegan", schedule=[{"repeat": repeat}]))
        )
        == expected
    )


def test_bounds_that_contradict_each_other_are_left_to_a_person(reader):
    record = build_bundle(
        build_diet_order("Protein max 50 g a day"),
        build_diet_order("No egg; protein min 80 g a day"),
    )
    found = get_findings(reader, record)
    assert list(map(summarize_finding, found)) == [("unresolved", ""), ("unresolved", "egg")]
    assert format_restrictions(found[0]["suggested"]) == "protein_g<50/day"
