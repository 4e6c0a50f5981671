from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms

from palate_vision.decode import decode_image
from palate_vision.thumbnail import MAX_BYTES, THUMBNAIL_SIDE_PIXELS, create_thumbnail
from tests.photos.images import compute_pixel_distance, encode_image, generate_image


def build_thumbnail(content):
    return create_thumbnail(decode_image(content), content)


def test_a_thumbnail_is_a_small_webp_of_the_photo():
    small = Image.open(BytesIO(build_thumbnail(encode_image(generate_image(size=(1500, 2000))))))
    assert small.format == "WEBP"
    assert compute_pixel_distance(small, generate_image(size=(360, 480))) < 4


@given(st.integers(1, 1100), st.integers(1, 1100))
def test_a_thumbnail_is_never_enlarged_and_is_its_own_thumbnail(width, height):
    small = build_thumbnail(encode_image(generate_image(size=(width, height))))
    assert max(decode_image(small).size) == min(THUMBNAIL_SIDE_PIXELS, max(width, height))
    assert build_thumbnail(small) == small


def test_a_busy_picture_still_fits():
    noise = Image.fromarray(
        np.random.default_rng(0).integers(
            0, 256, (THUMBNAIL_SIDE_PIXELS, THUMBNAIL_SIDE_PIXELS, 3), np.uint8
        )
    )
    small = build_thumbnail(encode_image(noise, "WEBP", quality=100))
    assert len(small) <= MAX_BYTES
    assert build_thumbnail(small) == small


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF"])
def test_metadata_is_left_behind(kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "Secret"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    content = encode_image(
        generate_image(), kind, exif=exif, xmp=b"<x>Secret</x>", icc_profile=profile
    )
    small = build_thumbnail(content)
    assert b"Secret" in content
    assert b"Secret" not in small
    assert not {"exif", "xmp", "icc_profile"} & set(Image.open(BytesIO(small)).info)


def test_a_thumbnail_with_something_appended_is_not_passed_through():
    assert b"Secret" not in build_thumbnail(
        build_thumbnail(encode_image(generate_image())) + b"EXIF\6\0\0\0Secret"
    )
