"""Daily limits on photo uploads, since the operator pays for processing each one."""

from dataclasses import replace
from typing import NamedTuple

from palate.common.errors import QuotaExceededError
from palate.common.settings import DEFAULT_PHOTOS_PER_DAY, DEFAULT_PHOTOS_PER_DINER
from palate.models.diner import Diner
from palate.models.liked_photos import DailyUploadCount
from palate.repositories.diners import DinerRepository
from palate.repositories.storage_keys import GLOBAL_PHOTO_COUNT
from palate.storage.documents import DocumentStore, build_replacement, retry_on_conflict

_SECONDS_PER_DAY = 24 * 3600
_GLOBAL_COUNT_KEY = GLOBAL_PHOTO_COUNT.build_key()


class PhotoQuota(NamedTuple):
    """The upload limits for a UTC day. Anybody can sign up, so only `per_day` bounds the cost."""

    per_diner: int = DEFAULT_PHOTOS_PER_DINER
    per_day: int = DEFAULT_PHOTOS_PER_DAY

    def consume(self, documents: DocumentStore, diner: Diner, now: float) -> Diner:
        """Count one upload and return the updated diner, or raise `QuotaExceededError`."""
        day, elapsed_seconds = divmod(int(now), _SECONDS_PER_DAY)

        def build_quota_error(subject: str, limit: int) -> QuotaExceededError:
            return QuotaExceededError(
                f"{subject} may send {limit:,} photos a day. Try again after midnight, UTC.",
                retry_after=_SECONDS_PER_DAY - elapsed_seconds,
            )

        def count_diner_upload(diner: Diner) -> Diner:
            if diner.photos.get_upload_count(day) >= self.per_diner:
                raise build_quota_error("A diner", self.per_diner)
            return replace(diner, photos=diner.photos.record_upload(day))

        # Checked first, so that a diner over their own quota does not consume the global one.
        count_diner_upload(diner)
        if not _consume_global_quota(documents, day, self.per_day):
            raise build_quota_error("All diners together", self.per_day)
        return DinerRepository(documents).update(diner, count_diner_upload)


def _consume_global_quota(documents: DocumentStore, day: int, limit: int) -> bool:
    def commit_increment() -> bool:
        document = documents.get(*_GLOBAL_COUNT_KEY)
        upload_count = DailyUploadCount.parse(document.body) if document else DailyUploadCount()
        if is_below_limit := upload_count.get_upload_count(day) < limit:
            documents.commit(
                build_replacement(document, _GLOBAL_COUNT_KEY, upload_count.record_upload(day))
            )
        return is_below_limit

    return retry_on_conflict(commit_increment)
