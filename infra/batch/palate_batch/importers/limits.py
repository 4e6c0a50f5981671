"""Size limits for imports. docs/reference/limits.md also lists those of the dish model."""

MB = 2**20

# A JSON or XML document is parsed whole. Tables and JSON Lines stream, and have no such limit.
MAX_DOCUMENT_BYTES = 256 * MB
MAX_FEED_BYTES = 32 * MB
MAX_RECIPE_FILE_BYTES = 1 * MB
MAX_LINE_CHARACTERS = 2 * MB
MAX_NESTING_DEPTH = 50
MAX_COLUMNS = 2_000
MAX_SHEET_CELLS = 20_000_000
MAX_FILES = 500_000

# An archive's maximum unpacked size is this base plus the ratio times its compressed size.
BASE_UNPACKED_BYTES = 64 * MB
MAX_COMPRESSION_RATIO = 100

MAX_PHOTO_BYTES = 30 * MB
DOWNLOAD_TIMEOUT_SECONDS = 20.0
MAX_CONCURRENT_DOWNLOADS = 4
MAX_REDIRECTS = 4
