"""Image decoding, thumbnails and embeddings."""
