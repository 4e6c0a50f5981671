"""Link vocabulary entries into foods that inherit from their families and ingredients."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from palate.ingredients.vocabulary_format import MADE_OF, VocabularyEntry, normalize_name

ANY_FOOD = "anything"
PREPARED_FOOD = "prepared food"
HARMLESS_WORD = "harmless word"
NO_FOODS = frozenset[str]()
_CUSTOM_ID_SUFFIX = " (own)"
_NOTHING_KEYWORD = "nothing"
# In a recipe, "soy" may be the sauce. In a declaration it is the bean.
_EXACT_WHEN_DECLARED = frozenset({"soy", "mustard", "alcohol"})


@dataclass(frozen=True, slots=True, eq=False)
class Food:
    """A food of the vocabulary. Each set contains food ids."""

    id: str
    # The food itself, its families and its certain ingredients.
    certain_foods: frozenset[str]
    # The ingredients of only some brands or recipes.
    possible_foods: frozenset[str]
    # The foods that a generic word such as "stock" could denote. Subtypes do not inherit these.
    ambiguous_foods: frozenset[str]
    # The food itself and its families, without its ingredients.
    kinds: frozenset[str]
    # The foods that can precede its name without making it another food.
    allowed_modifiers: frozenset[str]
    # The foods of which it can be a part, as "steak" is of tuna.
    cut_of: frozenset[str]
    # The foods that it is a collective word for.
    covers: frozenset[str]

    @property
    def declared_ambiguous_foods(self) -> frozenset[str]:
        """The foods that the name could denote in an allergen declaration."""
        return NO_FOODS if self.id in _EXACT_WHEN_DECLARED else self.ambiguous_foods


def subtract_foods(
    ids: frozenset[str], absent_ids: frozenset[str], get_food: Callable[[str], Food]
) -> frozenset[str]:
    """Remove from `ids` each food made of `absent_ids`, and the families that only those added."""
    families = NO_FOODS.union(*(get_food(name).certain_foods for name in absent_ids))
    kept = (get_food(name).certain_foods for name in ids - families - {ANY_FOOD})
    return (ids & {ANY_FOOD}).union(
        *(certain_foods for certain_foods in kept if absent_ids.isdisjoint(certain_foods))
    )


def link_entries(
    entries: Iterable[VocabularyEntry], known_foods: Mapping[str, Food]
) -> dict[str, Food]:
    """Map each normalised name in `entries` to its food.

    `known_foods` is empty for the built-in entries. Otherwise `entries` are an operator's
    declarations, which can refer to those foods.
    """
    linker = _EntryLinker(list(entries), known_foods)
    return {name: linker.resolve_food(entry) for name, entry in linker.entries.items()}


class _EntryLinker:
    def __init__(self, entries: list[VocabularyEntry], known_foods: Mapping[str, Food]) -> None:
        self.entries: dict[str, VocabularyEntry] = {}
        self._known = known_foods
        self._families = {entry.family for entry in entries}
        self._inherited: dict[str, Food | None] = {}
        self._resolved: dict[str, Food] = {}
        for entry in entries:
            if known_foods and not entry.family and not {MADE_OF, "maybe"} & entry.clauses.keys():
                raise entry.build_error(
                    f"say what “{entry.names[0]}” is made of, as in “{entry.names[0]}: rice, "
                    f"salt”, or write “: {_NOTHING_KEYWORD}”."
                )
            for name in entry.names:
                if (first := self.entries.setdefault(normalize_name(name), entry)) is not entry:
                    raise entry.build_error(f"“{name}” is already defined in {first.location}.")

    def resolve_food(self, entry: VocabularyEntry) -> Food:
        """Return the food for `entry`, including its inherited and ambiguous foods."""
        if entry.location not in self._resolved:
            food = self._resolve_inheritance(entry)
            could_be = entry.clauses.get("could be", ())
            self._resolved[entry.location] = replace(
                food,
                ambiguous_foods=food.ambiguous_foods.union(
                    *(self._get_possible_foods(name, entry) for name in could_be)
                ),
            )
        return self._resolved[entry.location]

    def _resolve_inheritance(self, entry: VocabularyEntry) -> Food:
        if entry.location in self._inherited:
            if food := self._inherited[entry.location]:
                return food
            raise entry.build_error(f"“{entry.names[0]}” is made of itself.")
        self._inherited[entry.location] = None
        try:
            self._inherited[entry.location] = food = self._build_food(entry)
        except RecursionError:
            raise entry.build_error("its ingredients are nested too deeply.") from None
        return food

    def _build_food(self, entry: VocabularyEntry) -> Food:
        replaced = [
            self._known[name] for name in map(normalize_name, entry.names) if name in self._known
        ]
        own_ids = frozenset({entry.names[0] + (_CUSTOM_ID_SUFFIX if replaced else "")})
        ingredients = [
            self._find_food(name, entry) for name in self._get_clause_names(entry, MADE_OF)
        ]
        possible_ingredients = [
            self._find_food(name, entry) for name in self._get_clause_names(entry, "maybe")
        ]
        family = [self._find_food(entry.family, entry)] if entry.family else []
        # "Garden pea: vegetable" gives it one more family; "pasta: wheat" does not.
        groups = [
            food for food in ingredients if food.id in self._families and food.kinds == {food.id}
        ]
        parents = family + replaced + (groups if len(ingredients) == 1 else [])
        certain_foods = own_ids.union(
            *(food.certain_foods for food in family + ingredients + replaced)
        )
        possible_foods = NO_FOODS.union(
            *(food.possible_foods for food in family + ingredients + possible_ingredients),
            *(food.certain_foods for food in possible_ingredients),
        )
        if self._known:
            possible_foods = possible_foods.union(
                *(food.declared_ambiguous_foods for food in ingredients + possible_ingredients)
            )
        if free_of := self._resolve_clause_ids(entry, "free of"):
            possible_foods = subtract_foods(
                possible_foods,
                free_of,
                lambda id_: self._find_food(id_.removesuffix(_CUSTOM_ID_SUFFIX), entry),
            )
        return Food(
            id=min(own_ids),
            certain_foods=certain_foods,
            possible_foods=possible_foods - certain_foods,
            ambiguous_foods=NO_FOODS,
            kinds=own_ids.union(*(food.kinds for food in parents)),
            allowed_modifiers=self._resolve_clause_ids(entry, "takes").union(
                *(food.allowed_modifiers for food in family + replaced)
            ),
            cut_of=self._resolve_clause_ids(entry, "cut of"),
            covers=self._resolve_clause_ids(entry, "covers").union(
                *(food.covers for food in replaced)
            ),
        )

    def _get_possible_foods(self, name: str, referrer: VocabularyEntry) -> frozenset[str]:
        if name == ANY_FOOD:
            return frozenset({ANY_FOOD})
        food = self._find_food(name, referrer)
        return food.certain_foods | food.possible_foods

    def _resolve_clause_ids(self, entry: VocabularyEntry, clause: str) -> frozenset[str]:
        """Return the ids that `clause` lists, with the members of each collective word."""
        ids = set()
        for name in self._get_clause_names(entry, clause):
            if other := self.entries.get(normalize_name(name)):
                members = other.clauses.get("covers", ()) if clause != "covers" else ()
                ids |= {other.names[0], *(self._resolve_id(member, other) for member in members)}
            elif name == ANY_FOOD:
                ids.add(name)
            else:
                food = self._find_food(name, entry)
                ids |= {food.id} | food.covers
        return frozenset(ids)

    def _resolve_id(self, name: str, referrer: VocabularyEntry) -> str:
        entry = self.entries.get(normalize_name(name))
        return entry.names[0] if entry else self._find_food(name, referrer).id

    def _find_food(self, name: str, referrer: VocabularyEntry) -> Food:
        normalized = normalize_name(name)
        entry = self.entries.get(normalized)
        if entry and (entry is not referrer or normalized not in self._known):
            return self._resolve_inheritance(entry)
        if normalized not in self._known:
            raise referrer.build_error(
                f"“{name}” is not a food that Palate knows. Give it a line too."
            )
        return self._known[normalized]

    @staticmethod
    def _get_clause_names(entry: VocabularyEntry, clause: str) -> list[str]:
        return [
            HARMLESS_WORD if name == _NOTHING_KEYWORD else name
            for name in entry.clauses.get(clause, ())
        ]
