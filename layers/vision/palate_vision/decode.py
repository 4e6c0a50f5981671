"""Decode a photo in any common format to a downscaled, upright, opaque sRGB image."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO

import pi_heif
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from palate.common.errors import InvalidInputError, TooLargeError

SUPPORTED_FORMATS = "JPEG, PNG, WebP, HEIC, AVIF or GIF"
MAX_BYTES = 50_000_000
MAX_PIXELS = 80_000_000
# Twice a thumbnail's side, so that early downscaling affects neither it nor the embedding.
MAX_SIDE_PIXELS = 960

pi_heif.register_heif_opener()
# Pillow warns of odd metadata, which is dropped here, and of sizes that are refused here.
warnings.filterwarnings("ignore", module=r"PIL\.")
Image.init()

# Pillow's other decoders are little used, and one of them runs Ghostscript.
_DECODERS = ("JPEG", "PNG", "WEBP", "HEIF", "GIF", *(["AVIF"] if "AVIF" in Image.OPEN else []))
_TOO_MANY_PIXELS_MESSAGE = (
    f"The photo has over {MAX_PIXELS // 10**6} megapixels. Save a smaller copy."
)
_TRANSPOSE_BY_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def decode_image(content: bytes) -> Image.Image:
    """Decode `content` to an RGB image without metadata, at most `MAX_SIDE_PIXELS` a side."""
    original = _load_image(content)
    image = _flatten_transparency(original)
    image = _convert_to_srgb(
        resize_to_fit(image, MAX_SIDE_PIXELS), original.info.get("icc_profile")
    )
    # Not `exif_transpose`: it writes the EXIF back, and fails on tags that real cameras get wrong.
    with suppress(Exception):
        image = image.transpose(
            _TRANSPOSE_BY_ORIENTATION[original.getexif()[ExifTags.Base.Orientation]]
        )
    image.info = {}
    return image


def resize_to_fit(image: Image.Image, side: int) -> Image.Image:
    """Downscale `image` so that its longer side is at most `side`. It is never enlarged."""
    if max(image.size) <= side:
        return image
    return image.resize(
        _compute_scaled_size(image, side), Image.Resampling.BICUBIC, reducing_gap=1.5
    )


def _compute_scaled_size(image: Image.Image, side: int) -> tuple[int, int]:
    scale = side / max(image.size)
    return max(1, round(image.width * scale)), max(1, round(image.height * scale))


def open_image(content: bytes) -> Image.Image:
    """Read and validate the header of an image file, without decoding pixels."""
    if len(content) > MAX_BYTES:
        raise TooLargeError(f"The photo is over {MAX_BYTES // 10**6} MB. Save a smaller copy.")
    with _translate_decode_errors():
        image = Image.open(BytesIO(content), formats=_DECODERS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
    return image


def _load_image(content: bytes) -> Image.Image:
    image = open_image(content)
    with _translate_decode_errors():
        if image.format in ("JPEG", "MPO"):  # These decode at 1/2, 1/4 or 1/8 size for less work.
            image.draft(None, _compute_scaled_size(image, MAX_SIDE_PIXELS))
        image.load()
    return image


@contextmanager
def _translate_decode_errors() -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError:
        raise TooLargeError(_TOO_MANY_PIXELS_MESSAGE) from None
    except UnidentifiedImageError:
        raise InvalidInputError(f"The file is not a readable {SUPPORTED_FORMATS} photo.") from None
    except Exception as error:  # Each decoder has its own exceptions for a damaged file.
        raise InvalidInputError(
            "The photo is damaged or cut short. Copy or save it again."
        ) from error


def _flatten_transparency(image: Image.Image) -> Image.Image:
    """Convert to 8-bit grey, RGB or CMYK, compositing transparent pixels over white."""
    if image.mode.startswith("I"):  # `convert` would clip 16-bit grey to white, not scale it.
        image = image.point(lambda value: value / 257).convert("L")
        image.info = {}
    if image.has_transparency_data:
        rgba_image = (
            image if image.mode == "RGBA" else image.convert("RGBA")
        )  # A copy may be 300 MB.
        image = Image.new("RGB", image.size, "white")
        image.paste(rgba_image, mask=rgba_image)
    return image if image.mode in ("L", "RGB", "CMYK") else image.convert("RGB")


def _convert_to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Apply the colour profile before it is dropped; otherwise phone photos lose saturation."""
    if profile:
        with suppress(ImageCms.PyCMSError):  # Browsers ignore a broken profile too.
            srgb = ImageCms.createProfile("sRGB")
            image = (
                ImageCms.profileToProfile(image, BytesIO(profile), srgb, outputMode="RGB") or image
            )
    return image.convert("RGB")
