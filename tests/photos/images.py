"""Synthetic photo files for tests."""

from io import BytesIO

import numpy as np
from PIL import Image

from tests.support.tiny_model import LOOKS


def generate_image(seed=0, size=(96, 64)):
    """Generate an image of smooth colour blobs, different for each seed."""
    blobs = np.random.default_rng(seed).integers(0, 256, (4, 6, 3), np.uint8)
    return Image.fromarray(blobs).resize(size, Image.Resampling.BICUBIC)


def encode_image(image, kind="JPEG", **options):
    output = BytesIO()
    image.save(output, kind, **options)
    return output.getvalue()


def generate_photo(look, seed=0, size=(96, 64)):
    """Generate a PNG that the colour model classifies as `look`, different for each seed."""
    return encode_image(
        Image.blend(Image.new("RGB", size, LOOKS[look]), generate_image(seed, size), 0.15), "PNG"
    )


def compute_pixel_distance(image, other):
    """Return the mean pixel distance between two images, from 0 to 255."""
    assert image.size == other.size
    return np.abs(np.asarray(image, float) - np.asarray(other, float)).mean()
