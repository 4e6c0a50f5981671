"""Build the application context of a local installation or of an AWS stack."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from palate.catalog.snapshot import Catalog, create_catalog_store
from palate.collaborative.model import CollaborativeModel, create_collaborative_store
from palate.common.errors import InvalidInputError
from palate.common.settings import Settings
from palate.context import AppContext
from palate.image_model.model import FoodDist, create_image_model_store
from palate.models.membership import MembershipPolicy
from palate.preference.engine_registry import DEFAULT_ENGINE, create_engine
from palate.repositories.dietitians import DietitianRepository
from palate.repositories.diners import DinerRepository
from palate.repositories.dining_groups import DiningGroupRepository
from palate.repositories.fallback_catalog import FallbackCatalog
from palate.repositories.photo_quota import PhotoQuota
from palate.repositories.venues import VenueRepository
from palate.repositories.webhooks import DocumentOutbox
from palate.storage.blobs import BlobStore
from palate.storage.documents import DocumentStore
from palate.storage.snapshot_cache import SnapshotCache

DATABASE = "palate.db"
_AWS_RECHECK_SECONDS = 20


def create_context(
    documents: DocumentStore, files: BlobStore, engine: str, recheck_seconds: float
) -> AppContext:
    """Build a context on the given stores, with default settings.

    `recheck_seconds` is how long a snapshot cache goes without reading its pointer.
    """
    venues = VenueRepository(documents)
    app_context = AppContext(
        documents=documents,
        files=files,
        diners=DinerRepository(documents),
        dietitians=DietitianRepository(documents),
        venues=venues,
        tables=DiningGroupRepository(documents),
        outbox=DocumentOutbox(documents, lambda: _get_time(app_context)),
        catalog=SnapshotCache(
            create_catalog_store(files), Catalog, recheck_seconds, is_required=True
        ),
        crowd=SnapshotCache(
            create_collaborative_store(files),
            CollaborativeModel.open,
            recheck_seconds,
            is_required=False,
        ),
        photo_model=SnapshotCache(
            create_image_model_store(files), FoodDist.open, recheck_seconds, is_required=True
        ),
        fallback_catalog=FallbackCatalog(venues),
        engine=create_engine(engine),
        membership=MembershipPolicy(),
        photo_quota=PhotoQuota(),
        clock=time.time,
    )
    return app_context


def _get_time(app_context: AppContext) -> float:
    return app_context.clock()


# Each store is imported where it is used: a local installation need not load botocore, and the
# Lambda layer has no filelock.


def create_local_context(directory: Path, engine: str = DEFAULT_ENGINE) -> AppContext:
    """Build a context on SQLite and files in `directory`, which is created if it is missing."""
    from palate.storage.filesystem import LocalBlobStore
    from palate.storage.sqlite import SqliteDocumentStore

    if directory.is_file():
        raise InvalidInputError(f"{directory} is a file, and the data needs a folder.")
    directory.mkdir(parents=True, exist_ok=True)
    return create_context(
        SqliteDocumentStore(directory / DATABASE), LocalBlobStore(directory / "files"), engine, 0
    )


def create_aws_context(table: str, bucket: str, engine: str = DEFAULT_ENGINE) -> AppContext:
    """Build a context on a DynamoDB table and an S3 bucket."""
    from botocore.session import Session

    from palate.storage.dynamodb import DynamoDocumentStore
    from palate.storage.s3 import S3BlobStore

    session = Session()
    documents = DynamoDocumentStore(table, session=session)
    return create_context(documents, S3BlobStore(bucket, session), engine, _AWS_RECHECK_SECONDS)


def create_context_from_environment(environment: Mapping[str, str]) -> AppContext:
    """Build the context that the `PALATE_` variables of `environment` describe."""
    settings = Settings(environment)
    engine = DEFAULT_ENGINE if settings.engine_name is None else settings.engine_name
    if settings.table_name is None:
        app_context = create_local_context(settings.data_directory, engine)
    else:
        app_context = create_aws_context(settings.table_name, settings.bucket_name, engine)
    if settings.webhook_queue_url:
        from palate.storage.queue import SqsOutbox

        app_context = replace(app_context, outbox=SqsOutbox(settings.webhook_queue_url))
    return replace(
        app_context,
        photo_quota=create_photo_quota(settings),
        membership=create_membership_policy(settings),
    )


def create_photo_quota(settings: Settings) -> PhotoQuota:
    """Build the photo quota that `settings` configure."""
    return PhotoQuota(settings.photos_per_diner, settings.photos_per_day)


def create_membership_policy(settings: Settings) -> MembershipPolicy:
    """Build the membership policy that `settings` configure."""
    return MembershipPolicy(settings.open_sign_up, settings.idle_days)
