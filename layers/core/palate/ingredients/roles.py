"""The roles of the words and symbols that the scanner recognises."""

from enum import StrEnum, auto


class Role(StrEnum):
    """A function that a term can have in a text. A term can have several roles.

    The value of a role is the key of its word list in the data files.
    """

    # Assigned by the scanner.
    PUNCTUATION = auto()  # A comma, full stop, dash or similar separator.
    OPEN_BRACKET = auto()  # "(", "[" or "{".
    CLOSE_BRACKET = auto()  # ")", "]" or "}".
    PERCENT = auto()  # The percent sign.
    NUMBER = auto()  # A sequence of digits.
    PLURAL = auto()  # A noun that the text has in its plural form.
    QUALIFIER = auto()  # Excludes foods from the name that follows: "gluten-free".
    HARMLESS = auto()  # Adds no food to a remark or to prose.
    NEUTRAL = auto()  # Can be part of any food's name without changing the food.
    SCOPED = auto()  # Neutral only for the foods in its scope: "white".
    BRAND = auto()  # A name in brands.txt, neutral only for that brand's products.

    # From [roles] in words.toml: function words.
    OR = auto()  # Introduces an alternative.
    AND = auto()  # Introduces an addition.
    JOINER = auto()  # Any other word that starts a new phrase.
    EXAMPLE = auto()  # Introduces an example: "such as".
    INTO = auto()  # Introduces a shape: "cut into rings".
    FROM = auto()  # Introduces the whole food or its origin: "juice from a lime".
    OF = auto()  # Links a cut to the whole food: "juice of a lime".
    PURPOSE = auto()  # "For", as in "oil for the dressing".
    INFINITIVE = auto()  # "To", as in "to garnish".
    INCLUDING = auto()  # Introduces a part of the food or an explanation.
    WITH = auto()  # Introduces an accompaniment or an exception.
    WITHOUT = auto()  # Introduces a food that is absent.
    NOT = auto()  # Negates the name that follows.
    TRACE = auto()  # Introduces a trace warning: "may contain".

    # From [roles] in words.toml: words that affect how an ingredient line is parsed.
    AMOUNT = auto()  # Offers no other food after "or": "or more".
    MEASURE = auto()  # A unit or another word that measures a food.
    DISCARD = auto()  # States that a cut is not used: "bones removed".
    REMOVAL = auto()  # Shows that a cut belongs to a food named earlier.
    USE = auto()  # After "for", states where a food is used.
    HEDGE = auto()  # Disables every qualifier on the line.
    QUALIFIER_BLOCKER = auto()  # Disables an adjacent qualifier: "vegan option butter".
    UNQUALIFYING = auto()  # Keeps the preceding word a food: "egg free range".
    ORDINARY = auto()  # As an alternative, means the unqualified food: "or regular".
    PARTIAL = auto()  # Shows that a bracketed list is incomplete.
    STATE = auto()  # Can turn a food into another one: "apricots, dried".
    ALTERING = auto()  # Must be neutral for the food, even in a remark.
    SOURCE = auto()  # Alone in brackets, gives the raw material: "glycerine (vegetable)".
    ORIGIN = auto()  # A country or region: "Thai".
    EQUIPMENT = auto()  # A kitchen tool or container.
    REMARK = auto()  # Marks a line without a food as not being an ingredient.
    PLACEHOLDER = auto()  # Represents an unnamed food: "rice with sides".
    COOKERY = auto()  # When capitalised, indicates a recipe name: "Roasted Carrots".
    GRADE = auto()  # A product label word, even when capitalised: "Sharp Cheddar".
    TRADEMARK = auto()  # A food known by its maker's name, so its capitals imply no recipe.

    # From [roles] in words.toml: food names that have another meaning.
    TREATMENT = auto()  # Also states what was done to another food.
    AMBIGUOUS = auto()  # Also a shape, an amount or a task: "roll".
    PORTION = auto()  # Only an amount before another food: "2 cloves garlic".
    VAGUE = auto()  # Never a food in prose: "dish".
    FOOD_ADJECTIVE = auto()  # Also describes another food: "tart apples".
    FOOD_VERB = auto()  # A verb if an object follows: "cream the butter".
    TASK = auto()  # Also a kitchen task: "chop".
    COUNTABLE = auto()  # A task word that needs an article to be a food: "a chop".
    TRIMMING = auto()  # A part of whichever food the line names: "shrimp with tails".
    HOMONYM = auto()  # In directions, a food only after an introducer or a cue: "port".

    # From [roles] in words.toml: words that affect how prose is parsed.
    CUE = auto()  # Shows that a homonym after it is a food: "add port".
    INTRODUCER = auto()  # Introduces a food that is new to the dish: "a knob of".
    ADDITION = auto()  # Puts its object into the dish: "add".
    MIXING = auto()  # A verb that is an addition with a particle: "stir in".
    FALSE_FRIEND = auto()  # An English word that is a food in another language: "pan".

    # From harmless.toml. VERBS is also a list in modifiers.toml.
    VERBS = auto()  # A verb that adds no food.
    ADJECTIVES = auto()  # An adjective that adds no food.
    DESCRIPTIONS = auto()  # A descriptive word that does not indicate a recipe name.
    SHAPES = auto()  # What a food is cut into or sold as: "wedges".
    PARTS = auto()  # A part of the adjacent food: "stems".
    NOUNS = auto()  # A noun that can be another food when joined to one: "pebbles".
    OTHERS = auto()  # Any other harmless word.

    # From [neutral] in modifiers.toml.
    SIZES = auto()  # The size of a food.
    CONDITIONS = auto()  # The condition of a food.
    QUALITIES = auto()  # The quality of a food.
    GRAMMAR = auto()  # A function word, which can be part of a brand when capitalised.
    TRAILING = auto()  # Can end a name without making it another product.
    REFERENCES = auto()  # Refers to other text, such as a note or a page.


def parse_role(key: str, file_name: str) -> Role:
    """Return the role for the word list `key`. Raise `ValueError` if there is no such role."""
    try:
        return Role(key)
    except ValueError:
        raise ValueError(f"{file_name}: the key of a list must be a Role, got {key!r}") from None
