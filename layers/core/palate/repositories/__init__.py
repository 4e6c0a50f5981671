"""Read and write documents. Only this package knows their keys."""
