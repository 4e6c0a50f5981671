"""The small WebP copy of a photo that diners see."""

from io import BytesIO

from PIL import Image

from palate_vision.decode import resize_to_fit

THUMBNAIL_SIDE_PIXELS = 480
# Keeps the ten thumbnails of a quiz grid under 300 KB.
MAX_BYTES = 29_000
# Earlier releases made thumbnails up to this size, and their exports keep their photo ids.
_MAX_PASSTHROUGH_BYTES = 64_000


def create_thumbnail(image: Image.Image, content: bytes) -> bytes:
    """Return the thumbnail of the file `content`, which decoded to `image`.

    A file that is a thumbnail already is kept as it is, so that an exported catalog imports again
    with the same photo ids and no further loss.
    """
    if (
        max(image.size) <= THUMBNAIL_SIDE_PIXELS
        and len(content) <= _MAX_PASSTHROUGH_BYTES
        and _is_webp_without_metadata(content)
    ):
        return content
    image = resize_to_fit(image, THUMBNAIL_SIDE_PIXELS)
    for quality in (75, 60, 45, 25):  # Only highly detailed images need a retry.
        output = BytesIO()
        image.save(output, "WEBP", quality=quality, method=2)
        if output.tell() <= MAX_BYTES:
            return output.getvalue()
    return create_thumbnail(resize_to_fit(image, max(image.size) * 3 // 4), content=b"")


def _is_webp_without_metadata(content: bytes) -> bool:
    """Return whether the file is exactly one lossy frame, which leaves no chunk for metadata."""
    frame_bytes = int.from_bytes(content[16:20], "little")
    return content[8:16] == b"WEBPVP8 " and len(content) == 20 + frame_bytes + frame_bytes % 2
