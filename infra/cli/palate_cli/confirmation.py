"""Ask the operator before a change that is hard to notice afterwards."""

import sys

from palate.common.errors import ConflictError
from palate_batch.catalog.relaxations import RelaxedDish
from palate_cli.terminal import format_count, print_message


def require_confirmation(warning: str, is_confirmed: bool) -> None:
    """Raise `ConflictError` unless `--yes` was given or the operator agrees on a terminal."""
    if is_confirmed:
        return
    if sys.stdin.isatty():
        print_message(f"{warning} Go ahead? [y/N]")
        if sys.stdin.readline().strip().lower() in ("y", "yes"):
            return
    raise ConflictError(f"{warning} Nothing was changed; pass --yes to go ahead.")


def confirm_relaxation(relaxed_dishes: list[RelaxedDish] | None, is_confirmed: bool) -> None:
    """List every dish that an earlier catalog judges less strictly, and require confirmation."""
    if relaxed_dishes is None:
        warning = (
            "The published verdicts are damaged, so Palate cannot list the dishes from which "
            "the earlier catalog removes an allergen."
        )
    else:
        print_message("The earlier catalog has less strict verdicts for these dishes:")
        for dish in relaxed_dishes:
            changes = (f"{name} {old} -> {new}" for name, (old, new) in dish.verdicts.items())
            print_message(f"  {dish.title} ({dish.id}): {', '.join(changes)}")
        warning = (
            "The earlier catalog removes an allergen or a diet conflict from "
            f"{format_count(len(relaxed_dishes), 'dish')}."
        )
    require_confirmation(warning, is_confirmed)
