"""Build, publish and report on catalogs."""
