"""Generated logos and placeholders, like those that catalogs use instead of a dish photo."""

import random
from io import BytesIO

from PIL import Image, ImageDraw, ImageFont

NAMES = (
    "Luigi's Pizza", "BURGER BARN", "Sushi Go", "The Green Fork", "Mensa Nord", "Taco Loco",
    "fresh&easy", "Café Lumière", "NOODLE BAR", "Acme Catering", "Curry House", "Sweet Treats",
)  # fmt: skip
NOTICES = (
    "No image", "Photo coming soon", "Kein Bild", "600 x 400", "Image not found", "404", "",
    "Recipe photo", "Sin imagen", "",
)  # fmt: skip


def draw_non_food_image(seed: int) -> bytes:
    """Draw a logo for an even `seed`, and a placeholder for an odd one."""
    rng = random.Random(seed)
    size = rng.choice([(400, 400), (600, 400), (480, 360)])
    if seed % 2:
        shade = rng.randint(200, 245)
        paper, ink, words = (shade,) * 3, (shade - rng.randint(50, 110),) * 3, NOTICES
    else:
        colour = tuple(rng.randint(0, 200) for _ in range(3))
        paper, ink = rng.sample([colour, (255, 252, 240)], 2)
        words = NAMES
    image = Image.new("RGB", size, paper)
    pen, x, y = ImageDraw.Draw(image), size[0] // 2, size[1] // 2 - 40
    rng.choice(
        [_draw_plate_and_cutlery, _draw_camera, _draw_bun, _draw_bowl, _draw_badge, lambda *_: None]
    )(pen, x, y, ink)
    font = ImageFont.load_default(rng.randint(28, 48))
    pen.text((x, y + 135), rng.choice(words), ink, font, anchor="mm")
    output = BytesIO()
    image.save(output, rng.choice(["PNG", "JPEG"]))
    return output.getvalue()


def _draw_plate_and_cutlery(pen, x, y, ink):
    for radius in (70, 45):
        pen.circle((x, y), radius, outline=ink, width=6)
    for offset, length in ((-112, 40), (-100, 140), (-88, 40), (100, 140), (107, 70)):
        pen.line((x + offset, y - 70, x + offset, y - 70 + length), ink, 8)
    pen.line((x - 115, y - 30, x - 85, y - 30), ink, 8)


def _draw_camera(pen, x, y, ink):
    pen.rounded_rectangle((x - 90, y - 50, x + 90, y + 70), 14, outline=ink, width=8)
    pen.rectangle((x - 30, y - 70, x + 30, y - 48), ink)
    pen.circle((x, y + 10), 36, outline=ink, width=8)


def _draw_bun(pen, x, y, ink):
    pen.pieslice((x - 80, y - 70, x + 80, y + 50), 180, 360, ink)
    for top, height in ((0, 16), (26, 34)):
        pen.rounded_rectangle((x - 82, y + top, x + 82, y + top + height), 8, ink)


def _draw_bowl(pen, x, y, ink):
    pen.pieslice((x - 85, y - 80, x + 85, y + 80), 0, 180, ink)
    for offset in (-35, 0, 35):
        pen.arc((x + offset - 12, y - 70, x + offset + 12, y - 15), 90, 270, ink, 6)


def _draw_badge(pen, x, y, ink):
    pen.circle((x, y), 85, outline=ink, width=10)
    pen.regular_polygon((x, y, 55), 6, fill=ink)
