"""Tests for single ingredient lines: the cases in line_tables, and invariants for any line."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from palate.ingredients.vocabulary import Vocabulary

TABLES = sorted(Path(__file__).parent.glob("line_tables/*.txt"))
TABLE = [row for path in TABLES for row in path.read_text("utf-8").splitlines()]
CASES = [row.split(" | ") for row in TABLE if row and not row.startswith("#")]
SURE, CLEAR = {"contains", "conflicts"}, {"not_found", "no_conflict"}
NAMES = sorted(name for name, term in Vocabulary.load().scanner.terms.items() if term.food)
PLAIN_LINES = [line for line, expected in CASES if "unknown" not in expected and ":" not in line]
invented = st.from_regex(r"[zqx][aeiou][rlv][bgk][aeiou][zkx]{1,2}", fullmatch=True)


def get_verdicts(assessment):
    findings = {**assessment.allergens, **assessment.diets}
    return {str(name): str(finding.verdict) for name, finding in findings.items()}


@pytest.mark.parametrize(("line", "expected"), CASES, ids=[line for line, _ in CASES])
def test_line(judge, line, expected):
    assessment = judge("1 cup water", line)
    found = get_verdicts(assessment)
    assert assessment.fully_read == ("unknown" not in expected), assessment.unrecognised
    for mark in expected.split():
        if mark == "unknown":
            assert CLEAR.isdisjoint(found.values())
        else:
            allowed = {"?": {"maybe"}, "!": SURE | {"maybe"}}.get(mark[-1], SURE)
            assert found[mark.strip("-?!")] in (CLEAR if mark[0] == "-" else allowed), mark


@given(
    st.sampled_from(NAMES) | st.sampled_from(PLAIN_LINES),
    invented,
    st.sampled_from(["{} and {}", "{} or {}", "{} with {}", "{1} or {0}", "{}, {}", "{} ({})"]),
    st.sampled_from([str.lower, str.title, str.upper]),
)
def test_an_invented_food_leaves_nothing_clear(judge, known, word, pattern, case):
    assert CLEAR.isdisjoint(get_verdicts(judge(pattern.format(known, case(word)))).values())


@given(
    st.sampled_from(NAMES),
    invented,
    st.sampled_from(["and", "or", "with"]),
    st.sampled_from(["{}:", "Note: {}", "Equipment: {}", "apples (such as {})", "apples, like {}"]),
    st.sampled_from([str.lower, str.title, str.upper]),
)
def test_nor_does_one_in_a_heading_or_an_example(judge, known, word, joiner, frame, case):
    line = frame.format(f"{case(known)} {joiner} {case(word)}")
    assert CLEAR.isdisjoint(get_verdicts(judge(line, "1 cup rice")).values())


@pytest.mark.parametrize("pattern", ["{}, {}", "{} with {}", "1 cup {} plus 2 tbsp {}"])
@pytest.mark.parametrize("other", ["rice", "salmon", "vegan butter", "green beans"])
def test_no_allergen_is_lost_beside_another_food(judge, pattern, other):
    vocabulary = Vocabulary.load()
    for food in list(vocabulary.foods.values())[::7]:
        alone = judge(food.id)
        for line in (pattern.format(food.id, other), pattern.format(other, food.id)):
            together = judge(line)
            for allergen, finding in alone.allergens.items():
                if finding.verdict == "contains":
                    assert together.allergens[allergen].verdict != "not_found", line


@given(
    st.text()
    | st.lists(
        st.sampled_from(
            [*"(),/:*[]", " or ", " not ", " vegan ", " egg ", " 2 ", " roll ", " such as ", " of "]
        )
    ).map("".join)
)
def test_any_text_gets_verdicts(judge, text):
    assert len(get_verdicts(judge(text, title=f"a{text[:100]}", directions=(text,)))) == 20


@pytest.mark.parametrize("piece", ["(", "a or ", "egg, ", "rib or ", "Aa ", "[a](", "like Xx "])
def test_the_longest_line_is_survived(judge, piece):
    assert (
        judge("peanuts, " + piece * (19_000 // len(piece))).allergens["peanut"].verdict
        == "contains"
    )
