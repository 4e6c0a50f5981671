"""The health check."""

from typing import NamedTuple

from palate.context import AppContext


class HealthStatus(NamedTuple):
    """The published catalog's id and dish count, and which optional features are available."""

    catalog: str | None
    dishes: int
    menus: bool
    sample: bool
    photos: bool


def check_health(app_context: AppContext) -> HealthStatus:
    """Return what is served. Raise `DamagedSnapshotError` if the catalog or a model is damaged."""
    with app_context.catalog.lock_snapshot():
        for cache in (app_context.catalog, app_context.crowd, app_context.photo_model):
            cache.verify()
        catalog = app_context.catalog.get()
    return HealthStatus(
        catalog=catalog.id if catalog else None,
        dishes=catalog.manifest.dishes if catalog else 0,
        menus=bool(app_context.venues.get_fallback_index().revisions),
        sample=bool(catalog and catalog.manifest.sample),
        photos=app_context.photo_model.snapshot_store.read_pointer() is not None,
    )
