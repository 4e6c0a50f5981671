"""One reader per file format. Each yields records, which `importers.dishes` interprets."""
