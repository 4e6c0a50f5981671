"""The contents of a placeholder image, and its URL code, such as `soup-red-tomato-basil-41`."""

from typing import NamedTuple, Self

from palate.common.errors import NotFoundError
from palate.placeholders.assets import load_data_file, load_food_styles, load_forms

MAX_FOODS = 7
SEED_COUNT = 240


class PlaceholderSpec(NamedTuple):
    """The parameters that fully determine a placeholder image."""

    form: str
    tint: str
    # The most prominent first.
    foods: tuple[str, ...]
    seed: int

    @property
    def code(self) -> str:
        """The spec as a URL-safe string."""
        return "-".join((self.form, self.tint, *self.foods, str(self.seed)))

    @classmethod
    def from_code(cls, code: str) -> Self:
        """Parse `code`, or raise `NotFoundError` if it is invalid."""
        match code.split("-", MAX_FOODS + 2):
            case [form, tint, *names, seed] if (
                form in load_forms()
                and tint in load_data_file("colours")["tints"]
                and all(name in load_food_styles() for name in names)
                and seed in map(str, range(SEED_COUNT))
            ):
                return cls(form, tint, tuple(names), int(seed))
        raise NotFoundError(
            "There is no such card. Use the `image` address that came with the dish."
        )
