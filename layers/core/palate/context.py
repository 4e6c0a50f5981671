"""The dependencies that every use case receives."""

from collections.abc import Callable
from dataclasses import dataclass

from palate.catalog.snapshot import Catalog
from palate.collaborative.model import CollaborativeModel
from palate.image_model.model import FoodDist
from palate.models.membership import MembershipPolicy
from palate.preference.engine import PreferenceEngine
from palate.repositories.dietitians import DietitianRepository
from palate.repositories.diners import DinerRepository
from palate.repositories.dining_groups import DiningGroupRepository
from palate.repositories.fallback_catalog import FallbackCatalog
from palate.repositories.photo_quota import PhotoQuota
from palate.repositories.venues import VenueRepository
from palate.repositories.webhooks import Outbox
from palate.storage.blobs import BlobStore
from palate.storage.documents import DocumentStore
from palate.storage.snapshot_cache import SnapshotCache


@dataclass(frozen=True, eq=False)
class AppContext:
    """One installation's stores, repositories, snapshot caches, clock and settings.

    `palate.bootstrap` builds it, once for each process.
    """

    documents: DocumentStore
    files: BlobStore
    diners: DinerRepository
    dietitians: DietitianRepository
    venues: VenueRepository
    tables: DiningGroupRepository
    outbox: Outbox
    catalog: SnapshotCache[Catalog]
    crowd: SnapshotCache[CollaborativeModel]
    photo_model: SnapshotCache[FoodDist]
    fallback_catalog: FallbackCatalog
    engine: PreferenceEngine
    membership: MembershipPolicy
    photo_quota: PhotoQuota
    # Returns the current time in seconds since the epoch.
    clock: Callable[[], float]
