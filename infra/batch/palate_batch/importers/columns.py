"""Resolve column names to dish fields."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from palate.common.errors import InvalidInputError
from palate_batch.importers.declarations.lexicon import (
    DIET_ABBREVIATIONS,
    EMPTY_DECLARATION,
    DeclarationParser,
    ParsedDeclaration,
    find_claim_terms,
    mentions_allergen,
)
from palate_batch.importers.declarations.warning_declarations import read_unsuitable
from palate_batch.importers.values import wordlists
from palate_batch.importers.values.amounts import NutrientMeasure, NutritionBasis, parse_measure
from palate_batch.importers.values.cells import split_identifier, tokenize_words
from palate_batch.importers.values.quantities import find_currency

_FIELDS = wordlists.load_wordlist("columns")["fields"]
_FIELD_BY_NAME = wordlists.build_spelling_index(_FIELDS)
_RANK_BY_NAME = {name: rank for rank, name in enumerate(_FIELD_BY_NAME)}
_NAME_BY_UNSPACED_NAME = {name.replace(" ", ""): name for name in _FIELD_BY_NAME}

CHECKBOX_FIELDS = ("tick", "claim_tick", "denial_tick")
DECLARATION_FIELDS = ("allergens", "more_allergens", "may_contain", "tick", "doubtful")
DATE_FIELDS = ("days", "available_from", "available_until")
PRICE_FIELDS = ("price", "student_price", "pupil_price", "employee_price")
DURATION_FIELDS = ("minutes", "preparing_minutes", "cooking_minutes", "waiting_minutes")
# These fields use only their best-ranked column. Every other field uses all of its columns.
_SINGLE_COLUMN_FIELDS = {
    "id",
    "title",
    "cuisine",
    "course",
    "url",
    "currency",
    *PRICE_FIELDS,
    *DURATION_FIELDS,
}
# A second course column becomes tags. Other duplicate columns are only scanned for foods.
_DUPLICATE_COLUMN_FIELDS = {"course": "tags", "id": "ignore", "url": "ignore"}
_NUMBERED_FIELDS = (
    "ingredients",
    "ingredient",
    "allergens",
    "directions",
    "tags",
    "image",
    "notes",
)
_UNITS = {"g": "g", "grams": "g", "kg": "kg", "ml": "ml", "oz": "oz", "h": "h", "hours": "h"}
_UNITS |= {"min": "min", "mins": "min", "minutes": "min"}

_ALLERGEN_KEYWORDS = re.compile(
    r"al+erg|\bcontains?\b|\btraces?\b|spuren|enth[ae]+lt|intoleran|c[o]?eliac|unvertr|kennzeich"
)
_INGREDIENT_KEYWORDS = re.compile(r"ingr[ei]d|\bingr?s?\b|zutat|inhaltsstoff")
_AMOUNT_KEYWORDS = re.compile(r"\b(?:count|number|num|n|no|quantit\w+|qty|amounts?|units?|ids?)\b")
_NEGATED_HEADER = re.compile(
    r"(?:is )?(?:(?P<whom>(?:not \w+|unsuitable|unsafe|not|nicht(?: geeignet)?) (?:for|fue?r))"
    r"|not|non|nicht) (?P<rest>.+)"
)
_REVIEW_HEADER = re.compile(
    r"(?:(?P<safety>allerg\w+|ingredients?)(?: info\w*)? |recipe )?(?:last )?"
    r"(?:created|edited|modified|updated|added|submitted|written|entered|tested|approved|verified"
    r"|confirmed|signed off|check(?:ed)?|review(?:ed)?)(?P<stamp> (?:by|on|at|date))?"
)
_HAS_UNIT = re.compile(r"%|\((?:[mkµμu]?g|mcg|mmol|ml|kcal)\)")
_LETTER_CODE = re.compile(
    r"^(?:[A-Z]\d?|\d{1,2})\s*[-–.:)= ]\s*(?=\w{2})|\s*\((?:[A-Z]\d?|\d\d?)\)$"
)


@dataclass(frozen=True, slots=True)
class SourceColumn:
    """A source column, and the field that it resolves to."""

    name: str
    # A key of data/columns.toml, "nutrient", one of `CHECKBOX_FIELDS`, "doubtful", or None if the
    # column is not recognised.
    field: str | None
    rank: int = 0
    measure: NutrientMeasure | None = None
    # The declaration of a checked cell in this column.
    declaration_if_checked: ParsedDeclaration = EMPTY_DECLARATION
    # The unit or currency that the name gives.
    unit: str = ""

    @property
    def is_inferred(self) -> bool:
        """Return whether the column is read as a precaution, because it may list allergens."""
        return self.field == "doubtful" or self.rank < 0

    def describe(self) -> str | None:
        """Describe the column for the import report, or return None if it is ignored."""
        if self.measure:
            return str(self.measure)
        if self.field in CHECKBOX_FIELDS:
            declaration = self.declaration_if_checked
            verb = (
                "contains"
                if declaration.contains
                else "may contain"
                if declaration.may_contain
                else "claims"
            )
            terms = (
                declaration.contains
                or declaration.may_contain
                or declaration.claims
                or {"no allergen"}
            )
            return f"{verb} {', '.join(sorted(terms))}, where ticked"
        if self.field == "column_tag":
            return "tags"
        if self.field == "doubtful":
            return "not understood: a dish with anything here is unknown"
        if self.field == "unknown_tick":
            return "not understood: a dish that is ticked here is unknown"
        if self.field in (None, "ignore", "background", "exported_by"):
            return None
        return self.field.replace("_", " ")


class HeaderLayout:
    """The columns of one header, grouped by field, with their indices."""

    def __init__(self, columns: Sequence[SourceColumn]) -> None:
        self.columns = list(columns)
        fields = defaultdict(list)
        # In a recipe collection, "Date" is when a recipe was published.
        is_cookbook = any(column.field == "directions" for column in columns)
        for index, column in sorted(
            enumerate(columns), key=lambda indexed_column: indexed_column[1].rank
        ):
            if column.field in _SINGLE_COLUMN_FIELDS and column.field in fields:
                column = SourceColumn(column.name, _DUPLICATE_COLUMN_FIELDS.get(column.field))
            elif is_cookbook and column.name.lower() == "date":
                column = SourceColumn(column.name, "ignore")
            self.columns[index] = column
            fields[column.field].append((index, column))
        self.fields: dict[str | None, list[tuple[int, SourceColumn]]] = dict(fields)
        self.ranked_columns = [
            indexed_column for columns in fields.values() for indexed_column in columns
        ]

    def get_indices(self, *fields: str) -> list[int]:
        """Return the column indices of `fields`, in rank order within each field."""
        return [index for field in fields for index, _ in self.fields.get(field, ())]


class ColumnResolver:
    """A cached resolver of column names, which applies the --map values in `mapping`."""

    def __init__(self, mapping: Sequence[str], parser: DeclarationParser) -> None:
        self._lexicon = parser
        self._mapped: dict[str, SourceColumn] = {}
        self._qualified: dict[str, tuple[str, SourceColumn]] = {}
        self.resolve = lru_cache(maxsize=4096)(self._resolve)
        # `get_layout` has no side effects. `register_layout` also adds the columns to the report.
        self.get_layout = lru_cache(maxsize=1024)(self._build_layout)
        self.register_layout = lru_cache(maxsize=1024)(self._register_layout)
        self.descriptions: dict[str, str | None] = {}
        for pair in mapping:
            name, equals, target = pair.rpartition("=")
            column = self._classify_name(target.strip())
            if not equals or column.field is None or column.is_inferred:
                raise InvalidInputError(
                    f'--map "{pair}" is not "Column=field". A field is a nutrient such as '
                    f'"sodium (mg)", an allergen such as "milk", or one of: {", ".join(_FIELDS)}.'
                )
            if column.field == "tags" and self._classify_name(name).field != "tags":
                column = replace(column, field="column_tag")
            # An explicit mapping outranks a column that matches by name.
            self._mapped[_normalize_name(name)] = replace(column, name=name.strip(), rank=0)

    def list_unused_mappings(self) -> list[str]:
        """List the --map columns that no header contained."""
        seen_names = set(
            map(
                _normalize_name,
                [*self.descriptions, *(name for name, _ in self._qualified.values())],
            )
        )
        return [column.name for key, column in self._mapped.items() if key not in seen_names]

    def register_qualified_name(
        self, name: str, basis: NutritionBasis | None = None, is_trace_column: bool = False
    ) -> str:
        """Register and return an alias for a column under a group heading.

        Pass `basis` for a nutrient under a heading such as "Per 100 g", or `is_trace_column` for an
        allergen under "May contain".
        """
        column = self.resolve(name)
        qualified_name = f"{name} (may contain)" if is_trace_column else f"{name} (per {basis})"
        measure = replace(column.measure, per=basis) if column.measure else None
        if_checked = column.declaration_if_checked.as_traces()
        self._qualified[qualified_name] = (
            name,
            replace(
                column, name=qualified_name, measure=measure, declaration_if_checked=if_checked
            ),
        )
        return qualified_name

    def score_header(self, names: Sequence[str]) -> int:
        """Score how likely the row `names` is to be the header of a table of dishes."""
        columns = [self.resolve(name) for name in names if 0 < len(name) < 100]
        known_fields = [
            column.field for column in columns if column.field and not column.is_inferred
        ]
        # Title and id columns dominate, since cells such as "milk" resemble checkbox column names.
        name_score = 2000 if "title" in known_fields else 1000 if "id" in known_fields else 0
        has_ingredients = "ingredient" in known_fields or "ingredients" in known_fields
        return len(known_fields) + name_score + (100 if has_ingredients else 0)

    def _resolve(self, name: str) -> SourceColumn:
        if name in self._qualified:
            return self._qualified[name][1]
        if mapped := self._mapped.get(_normalize_name(name)):
            return replace(mapped, name=name)
        return replace(self._classify_name(name[:200]), name=name)

    def _register_layout(self, names: tuple[str, ...]) -> HeaderLayout:
        layout = self.get_layout(names)
        for column in layout.columns:
            self.descriptions[column.name] = self.descriptions.get(column.name) or column.describe()
        return layout

    def _build_layout(self, names: tuple[str, ...]) -> HeaderLayout:
        columns = [self.resolve(name) for name in names]
        checkbox_indices = [
            index for index, column in enumerate(columns) if column.declaration_if_checked.foods
        ]
        # An unrecognised column next to allergen columns is probably another allergen.
        for start in checkbox_indices:
            for step in (-1, 1):
                index = start + step
                while 0 <= index < len(columns) and columns[index].field is None:
                    if _HAS_UNIT.search(names[index]):
                        break
                    columns[index] = SourceColumn(names[index], "unknown_tick")
                    index += step
        if any(
            column.field == "tick" and "peanut" in column.declaration_if_checked.contains
            for column in columns
        ):
            columns = [_remove_implied_peanut(column) for column in columns]
        return HeaderLayout(columns)

    def _classify_name(self, name: str) -> SourceColumn:
        key = _normalize_name(name)
        if code := self._lexicon.get_code_meaning(name):
            return SourceColumn(
                name,
                "tick" if code.has_allergen_entry else "claim_tick",
                declaration_if_checked=code,
            )
        if column := _match_known_field(name, key):
            return column
        if "iddsi" in key:
            return SourceColumn(name, "column_tag")
        if measure := parse_measure(re.sub(r"^nutrition[._]amounts[._]", "", name)):
            needs_conversion = measure.as_salt or measure.unit != measure.nutrient.unit
            return SourceColumn(name, "nutrient", 2 if needs_conversion else 1, measure)
        bare_name = _LETTER_CODE.sub("", split_identifier(name).replace(".", " ")).rstrip("?")
        declaration = self._lexicon.parse(DIET_ABBREVIATIONS.get(name, bare_name))
        if (
            (declaration.foods or declaration.has_allergen_entry)
            and not declaration.unread
            and not declaration.claims
        ):
            return SourceColumn(name, "tick", declaration_if_checked=declaration)
        if declaration.claims and not declaration.unread and not declaration.foods:
            return SourceColumn(name, "claim_tick", declaration_if_checked=declaration)
        return (
            _match_negated_column(name, key)
            or _match_review_column(name, key)
            or _infer_column(name, key)
        )


@lru_cache(maxsize=1024)
def is_safety_relevant(name: str) -> bool:
    """Return whether the column `name` mentions allergens or ingredients."""
    key = _normalize_name(name)
    return bool(_ALLERGEN_KEYWORDS.search(key) or _INGREDIENT_KEYWORDS.search(key))


def _normalize_name(name: str) -> str:
    return " ".join(tokenize_words(split_identifier(name))) or name.strip()


def _match_known_field(name: str, key: str) -> SourceColumn | None:
    words = key.split()
    currency = find_currency(name)
    unit = _UNITS.get(words[-1], "") if words else ""
    without_brackets = _normalize_name(re.sub(r"\(.*\)|\[.*\]|[€£$¥₹]", "", name))
    without_unit = re.sub(r"(?: in)? \w+$", "", key) if unit or currency else key
    for spelling in (
        key,
        without_brackets,
        without_unit,
        re.sub(r"^(?:nutrition|recipe|labels) ", "", key),
    ):
        known_name = (
            spelling
            if spelling in _FIELD_BY_NAME
            else _NAME_BY_UNSPACED_NAME.get(spelling.replace(" ", ""))
        )
        if known_name is None:
            continue
        field = _FIELD_BY_NAME[known_name]
        qualifier = key.partition(spelling)[2] if spelling in key else key
        # "Allergens (may contain)" and "Ingredients (main)" are not the plain column.
        if (
            spelling != key
            and is_safety_relevant(spelling)
            and _has_significant_qualifier(qualifier)
        ):
            return None
        return SourceColumn(
            name,
            field,
            1 + _RANK_BY_NAME[known_name],
            unit=currency if field in PRICE_FIELDS else unit,
        )
    numbered_field = _FIELD_BY_NAME.get(re.sub(r"^str | ?\d+$", "", key).replace("step", "steps"))
    if numbered_field in _NUMBERED_FIELDS:
        return SourceColumn(
            name,
            "ingredients" if numbered_field == "ingredient" else numbered_field,
            len(_RANK_BY_NAME),
        )
    return None


def _has_significant_qualifier(qualifier: str) -> bool:
    insignificant_pattern = (
        r"\b(?:\d+|eu|uk|us|fda|codes?|list|all|full|en|de|comma|separated|one|per|line)\b"
    )
    return bool(re.sub(insignificant_pattern, "", qualifier).strip())


def _match_negated_column(name: str, key: str) -> SourceColumn | None:
    """Match a column such as "Non-vegetarian" or "Not suitable for coeliacs"."""
    match = _NEGATED_HEADER.fullmatch(key)
    if not match or not (match["whom"] or find_claim_terms(key) or key.endswith((" free", " veg"))):
        return None
    declaration = read_unsuitable(match["rest"], DeclarationParser({}))
    return (
        SourceColumn(name, "denial_tick", declaration_if_checked=declaration)
        if declaration.foods or declaration.claims
        else None
    )


def _match_review_column(name: str, key: str) -> SourceColumn | None:
    """Match a column such as "Last edited by" or "Allergens reviewed"."""
    match = _REVIEW_HEADER.fullmatch(key)
    if match and match["stamp"]:
        return SourceColumn(name, "background")
    return SourceColumn(name, "allergen_review") if match and match["safety"] else None


def _infer_column(name: str, key: str) -> SourceColumn:
    """Classify an unrecognised column by keywords, so that safety-relevant ones are not ignored."""
    if _INGREDIENT_KEYWORDS.search(key) and not _ALLERGEN_KEYWORDS.search(key):
        return (
            SourceColumn(name, None)
            if _AMOUNT_KEYWORDS.search(key)
            else SourceColumn(name, "more_ingredients", -1)
        )
    if mentions_allergen(key):
        return SourceColumn(name, "doubtful")
    if _ALLERGEN_KEYWORDS.search(key):
        return SourceColumn(name, "more_allergens", -1)
    return SourceColumn(name, "unknown_tick" if re.fullmatch(r"\w{1,2}|\w\d+", key) else None)


def _remove_implied_peanut(column: SourceColumn) -> SourceColumn:
    """Remove the peanut traces that "Nuts" implies, for sheets with a separate peanut column."""
    if "tree_nut" not in column.declaration_if_checked.contains:
        return column
    return replace(
        column,
        declaration_if_checked=replace(column.declaration_if_checked, may_contain=frozenset()),
    )
