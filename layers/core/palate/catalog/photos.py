"""The ids and storage keys of dish photos."""

from hashlib import sha256


def compute_content_hash(content: bytes) -> str:
    """Return a hash of 32 hex digits. A photo's id is the content hash of its thumbnail."""
    return sha256(content).hexdigest()[:32]


def get_thumbnail_key(photo_id: str) -> str:
    """Return the blob key of a photo's thumbnail."""
    return f"photos/{photo_id}.webp"


def get_vector_cache_key(tower: str, photo_id: str) -> str:
    """Return the blob key of a photo's cached vector from `tower`, in little-endian float32."""
    return f"photo-cache/v1/vectors/{tower}/{photo_id}"
