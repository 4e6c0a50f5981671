import pytest


@pytest.mark.parametrize(
    ("column", "cell", "nutrient", "amount"),
    [
        ("Calories", "312,8 kcal", "calories", 312.8),
        ("Calories", "1,020", "calories", 1020),
        ("Calories", "929 cal", "calories", 929),
        ("Calories", "2092 kJ", "calories", 500),
        ("Energy (kJ)", "2.092", "calories", 500),
        ("Energy", "2322kj (554Kcal)", "calories", 554),
        ("kJ/kcal", "2092/500", "calories", 500),
        ("Salt", "1,5", "sodium_mg", 600),
        ("Salt (mg)", "1500", "sodium_mg", 600),
        ("Salt (g)", "<0.5", "sodium_mg", 200),
        ("Sodium", "1.3g", "sodium_mg", 1300),
        ("Sodium", "1.5 g salt", "sodium_mg", 600),
        ("Sodium (g)", "0.6", "sodium_mg", 600),
        ("Sodium (mg)", "1,040", "sodium_mg", 1040),
        ("K (mg)", "400", "potassium_mg", 400),
        ("Total Fat", "5g fat (2g saturated fat)", "fat_g", 5),
        ("Fat", "4 1/2", "fat_g", 4.5),
        ("Fat", "4½ g (7%)", "fat_g", 4.5),
        ("of which sugars", "500 mg", "sugar_g", 0.5),
        ("Eiweiß", "0", "protein_g", 0),
        ("Vitamin D", "400 IU", "vitamin_d_ug", 10),
        ("Folate (µg)", "80", "folate_ug", 80),
    ],
)
def test_amounts_are_brought_to_their_nutrients_unit(dish, column, cell, nutrient, amount):
    nutrition = dish([["Name", column], ["Dal", cell]]).nutrition
    assert (nutrition.amounts, nutrition.quality) == ({nutrient: amount}, "stated")


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("Calories", "-5"),
        ("Calories", "24117"),
        ("Calories", "3720.5 g"),
        ("Calories", "1.066.7 kcal"),
        ("Calories", "350/500"),
        ("Calories", "lots"),
        ("Calories", "#DIV/0!"),
        ("Calories", "see note 2"),
        ("Calories", "200 kcal per 50 g"),
        ("Calories", "1e999"),
        ("Energy", "500"),
        ("Sodium", "651 grams"),
        ("Sodium", "40 mmol"),
        ("Calcium", "4%"),
        ("Protein", "1,250"),
        ("Protein", "12 g fat"),
        ("Fat per 100 g", "140"),
    ],
)
def test_an_impossible_or_unclear_value_is_unknown_with_a_note(read, column, cell):
    reading = read([["Name", column], ["Dal", cell]])
    (problem,), dish = reading.problems, reading.entries[0].dish
    assert (problem.row, problem.column, problem.skipped) == (2, column, False)
    assert dish.nutrition.amounts == {}
    assert "unknown" in dish.notes[0]


@pytest.mark.parametrize("cell", ["", "-", "N/A", "tbc", " grams"])
def test_a_missing_value_is_not_zero(read, cell):
    reading = read([["Name", "Fat"], ["Dal", cell]])
    assert (reading.entries[0].dish.nutrition.amounts, reading.problems) == ({}, [])


@pytest.mark.parametrize(
    ("cell", "amount", "quality"),
    [("300-400", 350, "estimated"), ("ca. 300", 300, "estimated"), (">300", 300, "incomplete")],
)
def test_an_inexact_value_is_marked(dish, cell, amount, quality):
    nutrition = dish([["Name", "Calories"], ["Dal", cell]]).nutrition
    assert (nutrition.amounts, nutrition.quality) == ({"calories": amount}, quality)


def test_a_files_other_numbers_or_the_flag_settle_the_decimal_mark(dish):
    assert dish("Name;Protein;Fat\nDal;1,250;3,5").nutrition.amounts["protein_g"] == 1.25
    assert dish("Name;Protein\nDal;1,250", decimal="comma").nutrition.amounts["protein_g"] == 1.25


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("Name,Portion (g),kcal per 100g\nDal,250,160", {}),
        ("Name,Serving size,Calories\nDal,1 bowl (250 g),160", {"nutrition_per": "100g"}),
        ("Values per 100 g\nName,Portion size,Calories\nDal,0.25 kg,160", {}),
        ("Name,Serves,Calories per recipe\nDal,4,1600", {}),
        ("Name,Yield,Calories,Per\nDal,4 servings,1600,recipe", {}),
        ("Name,Energy,Price\n,kcal,€\nDal,400,3", {}),
        ("Name,Per 100 g,Per portion\n,kcal,kcal\nDal,160,400", {}),
        ('Name,Nutrition\nDal,"Energy: 1674 kJ / 400 kcal"', {}),
    ],
)
def test_values_are_turned_into_one_serving(dish, content, options):
    nutrition = dish(content, **options).nutrition
    assert (nutrition.amounts, nutrition.per) == ({"calories": 400}, "serving")


def test_values_per_100g_stay_so_without_a_portion_weight(dish):
    nutrition = dish("Name,Energy (kcal/100g)\nDal,160").nutrition
    assert (nutrition.amounts, nutrition.per) == ({"calories": 160}, "100g")


@pytest.mark.parametrize("servings", ["", "1 loaf", "2,4,6", "0"])
def test_a_recipes_total_without_its_servings_is_unknown(dish, servings):
    assert dish(f"Name;Yield;Calories per recipe\nBread;{servings};1600").nutrition.amounts == {}


def test_figures_that_contradict_each_other_are_both_set_aside(dish):
    read = dish("Name,Salt,Sodium,Fat,Saturates,Protein\nDal,5,200,3,30,9")
    assert read.nutrition.amounts == {"protein_g": 9}


def test_impossible_energy_takes_the_other_figures_along_unless_it_is_a_lone_slip(dishes):
    batch, slip = dishes("Name,Calories,Protein,Fat\nBatch,6000,300,350\nSlip,55000,30,20")
    assert batch.nutrition.amounts == {}
    assert slip.nutrition.amounts == {"protein_g": 30, "fat_g": 20}
