"""Renders a placeholder code as SVG, layer by layer."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from random import Random

from palate.placeholders.assets import (
    DrawingLayer,
    FoodStyle,
    load_data_file,
    load_food_styles,
    load_forms,
)
from palate.placeholders.spec import PlaceholderSpec

_BACKGROUND_PATTERNS = ("striped", "checked", "planks", "dotted")
_GOLDEN_ANGLE_RADIANS = math.pi * (3 - math.sqrt(5))
_REFERENCE = re.compile(r'(?:href="|url\()#([a-z]+)')

_TOPPING_ROLES = {"flesh", "protein", "pulse", "starch", "vegetable", "fruit", "nut", "sweet"}
_PIECE_ROLES = _TOPPING_ROLES | {"cheese"}
# The roles that can fill each slot of a layer. Any other slot is named for its one role.
_ROLES_BY_SLOT = {
    "bites": _PIECE_ROLES,
    "each": _PIECE_ROLES,
    "main": {"flesh", "protein"},
    "side": _PIECE_ROLES | {"grain", "noodle"},
    "topping": _TOPPING_ROLES,
    "threaded": {"flesh", "protein", "vegetable"},
    "patty": {"flesh", "protein", "pulse"},
    "bed": {"grain", "noodle"},
}
_SIDE_ORDER = ("grain", "noodle", "starch", "vegetable", "pulse")


def render_placeholder(code: str) -> str:
    """Return a self-contained 4:3 SVG for `code`, or raise `NotFoundError` if it is invalid."""
    spec = PlaceholderSpec.from_code(code)
    rng = Random(spec.seed)
    settings = load_data_file("colours")["settings"]
    colours = settings[spec.seed % len(settings)] | {
        "tint": load_data_file("colours")["tints"][spec.tint]
    }
    background_layer = DrawingLayer(art=rng.choice(_BACKGROUND_PATTERNS), colour="cloth", shadow="")

    body = f'<path d="M-200-150h400v300h-400z" fill="{colours["table"]}"/>'
    for layer_index, layer in enumerate([background_layer, *load_forms()[spec.form].layers]):
        if not (pieces := "".join(_render_layer(layer, spec, colours, rng))):
            continue
        # The shadow is a filtered copy, since some browsers blur whatever passes through a filter.
        if layer.shadow:
            body += f'<use href="#_{layer_index}" filter="url(#{layer.shadow})"/>'
        body += f'<g id="_{layer_index}">{pieces}</g>'
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="400" height="300" '
        'viewBox="-200 -150 400 300" stroke-linecap="round" stroke-linejoin="round">'
        f"<defs>{_render_definitions(body)}</defs>{body}</svg>"
    )


def _render_definitions(body: str) -> str:
    """Return the SVG definitions that `body` references, directly or transitively."""
    art: dict[str, str] = load_data_file("pieces") | load_data_file("scenery")
    definitions: dict[str, str] = {}
    pending_names = _REFERENCE.findall(body)
    while pending_names:
        name = pending_names.pop()
        if name in art and name not in definitions:
            # Filters and patterns carry their own id.
            definitions[name] = (
                art[name] if f'id="{name}"' in art[name] else f'<g id="{name}">{art[name]}</g>'
            )
            pending_names += _REFERENCE.findall(art[name])
    return "".join(definitions.values())


def _render_layer(
    layer: DrawingLayer, spec: PlaceholderSpec, colours: dict[str, str], rng: Random
) -> Iterator[str]:
    if layer.art:
        for centre in layer.at:
            for transform in _iter_transforms(layer, centre, rng):
                yield _render_use_element(
                    layer.art, colours.get(layer.colour, layer.colour), *transform
                )
        return
    slot_foods = _fill_slot(layer, spec)
    for centre, primary_food in zip(layer.at, cycle(slot_foods)):
        # An "each" or "side" group has one food. A mix of three or more repeats the first.
        mix = [primary_food] if layer.foods in ("each", "side") else slot_foods
        if len(mix) > 2:
            mix = [*mix[:2], mix[0], *mix[2:]]
        mix = list(islice(cycle(mix), layer.count))
        if layer.spread[1]:
            rng.shuffle(mix)
        if layer.whole and primary_food.whole:
            yield _render_use_element(
                primary_food.whole,
                primary_food.colour,
                centre[0],
                centre[1],
                layer.turn,
                layer.size,
            )
            continue
        # Pieces that substitute for a whole portion do not use the portion's scale.
        group = replace(layer, size=1.35) if layer.whole else layer
        for transform, food in zip(_iter_transforms(group, centre, rng), mix, strict=True):
            yield _render_use_element(layer.as_art or food.piece, food.colour, *transform)


def _fill_slot(layer: DrawingLayer, spec: PlaceholderSpec) -> list[FoodStyle]:
    roles = _ROLES_BY_SLOT.get(layer.foods, {layer.foods})
    foods = [load_food_styles()[name] for name in spec.foods]
    slot_foods = [food for food in foods if food.role in roles]
    if layer.foods in ("main", "patty"):
        slot_foods = slot_foods[:1]
    elif layer.foods == "side":
        slot_foods = [food for role in _SIDE_ORDER for food in slot_foods if food.role == role]
        slot_foods += [load_food_styles()[layer.otherwise]]
    return slot_foods or ([load_food_styles()[layer.otherwise]] if layer.otherwise else [])


def _iter_transforms(
    layer: DrawingLayer, centre: Sequence[int], rng: Random
) -> Iterator[tuple[float, float, int, float]]:
    """Yield each piece's x, y, rotation and scale. A sunflower spiral fills an ellipse evenly."""
    width, height = layer.spread
    if layer.count == 1:
        yield centre[0], centre[1], rng.randrange(360) if layer.spin else layer.turn, layer.size
        return
    start, tilt = rng.uniform(0, math.tau), math.radians(layer.turn)
    for index in reversed(range(layer.count)):
        if height:
            radius = math.sqrt((index + 0.3) / (layer.count - 0.7))
            angle = start + index * _GOLDEN_ANGLE_RADIANS + rng.uniform(-0.12, 0.12)
            x, y = width * radius * math.cos(angle), height * radius * math.sin(angle)
        else:
            offset = width * (2 * index / (layer.count - 1) - 1)
            x, y = offset * math.cos(tilt), offset * math.sin(tilt)
        size = layer.size * rng.uniform(0.9, 1.1)
        yield centre[0] + x, centre[1] + y, rng.randrange(360), size


def _render_use_element(
    art: str, colour: str, x: float, y: float, rotation_degrees: int, size: float
) -> str:
    transform = f"translate({x:.0f} {y:.0f})rotate({rotation_degrees})scale({size:.3g})"
    return f'<use href="#{art}" color="{colour}" transform="{transform}"/>'
