import struct
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageOps

from palate.common.errors import InvalidInputError, TooLargeError
from palate_vision.decode import MAX_BYTES, MAX_SIDE_PIXELS, decode_image
from tests.photos.images import compute_pixel_distance, encode_image, generate_image

# `generate_image(size=(192, 128))`, stored rotated, as phones do. Pillow cannot write HEIC.
HEIC = (Path(__file__).parent / "sideways.heic").read_bytes()
KINDS = ["JPEG", "PNG", "WEBP", "AVIF", "GIF"]
FILES = {kind: encode_image(generate_image(size=(192, 128)), kind) for kind in KINDS} | {
    "HEIC": HEIC
}


@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_same_picture(kind):
    assert compute_pixel_distance(decode_image(FILES[kind]), generate_image(size=(192, 128))) < 8


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_photos_are_turned_upright(kind, orientation):
    stored = generate_image()
    stored.getexif()[ExifTags.Base.Orientation] = orientation
    upright = ImageOps.exif_transpose(stored)
    assert (
        compute_pixel_distance(
            decode_image(encode_image(stored, kind, exif=stored.getexif())), upright
        )
        < 8
    )


@pytest.mark.parametrize("junk", [{"exif": b"Exif\0\0junk"}, {"icc_profile": b"junk"}])
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_broken_metadata_does_not_cost_the_photo(kind, junk):
    assert (
        compute_pixel_distance(
            decode_image(encode_image(generate_image(), kind, **junk)), generate_image()
        )
        < 8
    )


@pytest.mark.parametrize(
    ("mode", "kind"), [("L", "JPEG"), ("CMYK", "JPEG"), ("1", "PNG"), ("P", "PNG"), ("LA", "PNG")]
)
def test_other_colour_modes_become_rgb(mode, kind):
    image = generate_image().convert(mode)
    assert compute_pixel_distance(decode_image(encode_image(image, kind)), image.convert("RGB")) < 8


def test_sixteen_bit_grey_is_scaled_not_clipped():
    grey = generate_image().convert("L")
    deep = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)
    assert compute_pixel_distance(decode_image(encode_image(deep, "PNG")), grey.convert("RGB")) < 1


@pytest.mark.parametrize("kind", ["PNG", "WEBP", "AVIF", "GIF"])
def test_transparency_becomes_white(kind):
    cutout = Image.new("RGBA", (64, 64))
    cutout.paste((200, 0, 0, 255), (0, 0, 32, 64))
    image = decode_image(encode_image(cutout, kind))
    assert image.getpixel((60, 30)) == pytest.approx((255, 255, 255), abs=3)
    assert image.getpixel((4, 30)) == pytest.approx((200, 0, 0), abs=6)


def test_a_colour_profile_is_applied():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    image = decode_image(encode_image(Image.new("RGB", (8, 8), "red"), "PNG", icc_profile=swapped))
    assert image.getpixel((0, 0)) == pytest.approx((0, 0, 255), abs=3)


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "MPO"])
def test_the_first_of_several_frames_is_used(kind):
    frames = encode_image(generate_image(0), kind, save_all=True, append_images=[generate_image(1)])
    assert compute_pixel_distance(decode_image(frames), generate_image(0)) < 8


def test_a_large_photo_is_shrunk_in_proportion():
    image = decode_image(encode_image(generate_image(size=(4000, 3000))))
    assert compute_pixel_distance(image, generate_image(size=(MAX_SIDE_PIXELS, 720))) < 3


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("share", [0.02, 0.5, 0.9])
def test_a_file_cut_short_is_refused(kind, share):
    with pytest.raises(InvalidInputError, match=r"cut short|not a readable"):
        decode_image(FILES[kind][: int(len(FILES[kind]) * share)])


@pytest.mark.parametrize(
    "content", [b"", b"<html>Not found</html>", encode_image(generate_image(), "EPS")]
)
def test_what_is_not_a_photo_is_refused(content):
    with pytest.raises(InvalidInputError, match="not a readable JPEG"):
        decode_image(content)


def test_too_many_bytes_are_refused():
    with pytest.raises(TooLargeError, match="50 MB"):
        decode_image(FILES["JPEG"] + bytes(MAX_BYTES))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9_000, 10_000, 100_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    png = FILES["PNG"]
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    with pytest.raises(TooLargeError, match="80 megapixels"):
        decode_image(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


@given(st.sampled_from(list(FILES)), st.integers(0, 600), st.binary(min_size=1, max_size=4))
def test_a_damaged_file_decodes_or_is_refused(kind, at, damage):
    content = FILES[kind]
    with suppress(InvalidInputError):
        assert decode_image(content[:at] + damage + content[at + len(damage) :]).mode == "RGB"
