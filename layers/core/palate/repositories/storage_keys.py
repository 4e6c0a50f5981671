"""The key and the restore policy of every document type.

No other module constructs a partition key (`pk`), a sort key (`sk`) or a prefix of either. To add a
document type, register it here with its policy. The keys are a stored format and never change.
"""

import hashlib
import hmac
from dataclasses import dataclass
from enum import Enum, auto

DocumentKey = tuple[str, str]


class RestorePolicy(Enum):
    """What a restore does with a document of the backup."""

    # Copy it, unless it contains the id of an erased diner.
    COPY = auto()
    # Copy it only if a newer state of the installation, or the operator, confirms that it is valid.
    CREDENTIAL = auto()
    # Merge it from every source, since it records an erasure or a revocation.
    TOMBSTONE = auto()
    # Restore it with its diner, from the newest copy in any source.
    DINER_LATEST = auto()
    # Like DINER_LATEST, but only if it is confirmed like a CREDENTIAL: it may have been withdrawn.
    DINER_CONSENT = auto()
    # Restore it with its diner, from the backup. Only these can be reverted to an earlier state.
    DINER_REVERTIBLE = auto()
    # Write it through `VenueRepository`, which also indexes it.
    VENUE = auto()
    # Rebuild it from the restored diners and venues, so that no reference dangles.
    DERIVED = auto()
    # Skip it: it is short-lived, and the diners that it names may be gone.
    EPHEMERAL = auto()


class UnregisteredDocumentTypeError(LookupError):
    """A key matches no registered document type."""


@dataclass(frozen=True)
class DocumentType:
    """A pair of key patterns and a restore policy. A trailing `*` in a pattern stands for an id."""

    pk: str
    sk: str
    restore_policy: RestorePolicy

    @property
    def pk_prefix(self) -> str:
        """The constant part of the partition key."""
        return self.pk.removesuffix("*")

    @property
    def sk_prefix(self) -> str:
        """The constant part of the sort key."""
        return self.sk.removesuffix("*")

    def build_pk(self, partition_id: str) -> str:
        """Return the partition key of `partition_id`."""
        return self.pk_prefix + partition_id

    def parse_pk(self, pk: str) -> str:
        """Return the id in the partition key `pk`."""
        return pk.removeprefix(self.pk_prefix)

    def build_key(self, *ids: str) -> DocumentKey:
        """Return `(pk, sk)`, given one id for each `*` in the patterns."""
        pk_id_count, sk_id_count = self.pk.count("*"), self.sk.count("*")
        if len(ids) != pk_id_count + sk_id_count:
            raise ValueError(f"ids must have one item for each * in {self}, got {len(ids)}")
        return (
            self.pk_prefix + ids[0] if pk_id_count else self.pk,
            self.sk_prefix + ids[-1] if sk_id_count else self.sk,
        )

    def matches_key(self, pk: str, sk: str) -> bool:
        """Return whether the document at `(pk, sk)` has this type."""
        return _matches_pattern(pk, self.pk) and _matches_pattern(sk, self.sk)


# In the order of matching, so a specific pattern precedes a general one.
DOCUMENT_TYPES: list[DocumentType] = []


def _register_type(pk: str, sk: str, restore_policy: RestorePolicy) -> DocumentType:
    document_type = DocumentType(pk, sk, restore_policy)
    DOCUMENT_TYPES.append(document_type)
    return document_type


# A diner's partition. One query on `DINER_PART_PREFIX` reads all that a request needs.
DINER_PREFIX, DINER_PART_PREFIX = "diner#", "now#"
# By attribute of `Diner`.
DINER_PARTS = {
    part: _register_type(f"{DINER_PREFIX}*", DINER_PART_PREFIX + part, restore_policy)
    for part, restore_policy in {
        "account": RestorePolicy.DINER_LATEST,
        "profile": RestorePolicy.DINER_LATEST,
        "quiz": RestorePolicy.DINER_REVERTIBLE,
        "feedback": RestorePolicy.DINER_REVERTIBLE,
        "photos": RestorePolicy.DINER_LATEST,
        "sharing": RestorePolicy.DINER_CONSENT,
        "outing": RestorePolicy.EPHEMERAL,
        "plan": RestorePolicy.DINER_REVERTIBLE,
        "tasting": RestorePolicy.DINER_CONSENT,
    }.items()
}
# Created at sign-up and never again, so of two copies the one with the higher version is newer.
REQUIRED_DINER_PARTS = ("account", "profile", "quiz", "feedback")
REQUIRED_DINER_SKS = tuple(DINER_PARTS[part].sk for part in REQUIRED_DINER_PARTS)
ACCOUNT_SK, PROFILE_SK = DINER_PARTS["account"].sk, DINER_PARTS["profile"].sk
FEEDBACK_SK, STUDY_PARTICIPATION_SK = DINER_PARTS["feedback"].sk, DINER_PARTS["tasting"].sk
HISTORY_PAGE = _register_type(f"{DINER_PREFIX}*", "past#*", RestorePolicy.DINER_REVERTIBLE)

# References to a diner from other partitions. Erasure deletes them.
USER_ALIAS = _register_type("user#*", "alias", RestorePolicy.DERIVED)
DIETITIAN_CLIENT = _register_type("dietitian#*", "client#*", RestorePolicy.DERIVED)
STUDY_RESULT = _register_type("study", "*", RestorePolicy.DERIVED)

TOMBSTONE_PREFIX = "erased#"
ERASURE_SALT = _register_type(f"{TOMBSTONE_PREFIX}salts", "*", RestorePolicy.TOMBSTONE)
KEY_REVOCATION = _register_type(f"{TOMBSTONE_PREFIX}key#*", "mark", RestorePolicy.TOMBSTONE)
DINER_ERASURE = _register_type(f"{TOMBSTONE_PREFIX}*", "mark", RestorePolicy.TOMBSTONE)
USER_ERASURE = _register_type(f"{TOMBSTONE_PREFIX}*", "*", RestorePolicy.TOMBSTONE)

OPERATOR_KEY = _register_type("keys", "*", RestorePolicy.CREDENTIAL)
DIETITIAN = _register_type("dietitians", "*", RestorePolicy.CREDENTIAL)
WEBHOOK_SETTINGS = _register_type("settings", "webhooks", RestorePolicy.CREDENTIAL)

VENUE = _register_type("venue#*", "venue", RestorePolicy.VENUE)
MENU = _register_type(VENUE.pk, "menu", RestorePolicy.VENUE)
SOLD_OUT = _register_type(VENUE.pk, "sold-out", RestorePolicy.VENUE)
VENUE_DIRECTORY_ENTRY = _register_type("venues", "*", RestorePolicy.DERIVED)
BEACON_ENTRY = _register_type("beacon#*", "venue", RestorePolicy.DERIVED)
WIDE_CELL_ENTRY = _register_type("cell#*", "wide#*", RestorePolicy.DERIVED)
NARROW_CELL_ENTRY = _register_type(WIDE_CELL_ENTRY.pk, "narrow#*", RestorePolicy.DERIVED)
FALLBACK_CATALOG_INDEX = _register_type("menus", "showcase", RestorePolicy.DERIVED)

DINING_GROUP = _register_type("table#*", "table", RestorePolicy.EPHEMERAL)
GROUP_INVITATION = _register_type("code#*", "table", RestorePolicy.EPHEMERAL)
PROCESSED_EVENT = _register_type("seen#*", "event", RestorePolicy.EPHEMERAL)
WEBHOOK_DELIVERY = _register_type("outbox", "*", RestorePolicy.EPHEMERAL)
# Marks an installation that had none of a backup's diners, until the restore has added them all.
UNFINISHED_RESTORE = _register_type("restore", "unfinished", RestorePolicy.EPHEMERAL)

STUDY_STATUS = _register_type("study-switch", "switch", RestorePolicy.COPY)
GLOBAL_PHOTO_COUNT = _register_type("quota", "photos", RestorePolicy.COPY)


def get_document_type(pk: str, sk: str) -> DocumentType:
    """Return the type of the document at `(pk, sk)`, or raise `UnregisteredDocumentTypeError`."""
    for document_type in DOCUMENT_TYPES:
        if document_type.matches_key(pk, sk):
            return document_type
    raise UnregisteredDocumentTypeError(f"no registered document type matches {pk=}, {sk=}")


def get_restore_policy(pk: str, sk: str) -> RestorePolicy:
    """Return the restore policy of a document in a backup.

    A backup may hold documents that this release did not write. They get their partition's default
    policy, so that they neither block the restore nor get lost.
    """
    try:
        return get_document_type(pk, sk).restore_policy
    except UnregisteredDocumentTypeError:
        return RestorePolicy.DINER_LATEST if pk.startswith(DINER_PREFIX) else RestorePolicy.COPY


def get_diner_partition(diner_id: str) -> str:
    """Return the partition key of a diner's own documents."""
    return DINER_PREFIX + diner_id


def parse_diner_id(pk: str) -> str:
    """Return the diner id in the partition key `pk`."""
    return pk.removeprefix(DINER_PREFIX)


def get_history_page_key(diner_id: str, start_index: int) -> DocumentKey:
    """Return the key of the page of feedback whose first event has the index `start_index`."""
    return HISTORY_PAGE.build_key(diner_id, f"{start_index:06}")


def parse_history_page_start(sk: str) -> int:
    """Return the index of the first event in the page of feedback whose sort key is `sk`."""
    return int(sk.removeprefix(HISTORY_PAGE.sk_prefix))


def get_alias_key(user_id: str) -> DocumentKey:
    """Return the key of the document that maps an operator's user id to a diner id."""
    return USER_ALIAS.build_key(_compute_digest(user_id))


def get_client_key(dietitian_id: str, diner_id: str) -> DocumentKey:
    """Return the key of a diner's entry in a dietitian's client list."""
    return DIETITIAN_CLIENT.build_key(dietitian_id, diner_id)


def get_result_key(result_id: str) -> DocumentKey:
    """Return the key of a study participant's result."""
    return STUDY_RESULT.build_key(result_id)


def get_erasure_key(diner_id: str) -> DocumentKey:
    """Return the key of the tombstone that keeps an erased diner from being restored."""
    return DINER_ERASURE.build_key(_compute_digest(diner_id))


def get_user_erasure_partition(salt: str, user_id: str) -> str:
    """Return the partition key of a user's tombstones, which does not reveal `user_id`."""
    return USER_ERASURE.build_pk(_compute_hmac(salt, user_id))


def get_user_erasure_key(salt: str, user_id: str, erased_at: float) -> DocumentKey:
    """Return the key of a user's tombstone. Its sort key is `erased_at` in whole seconds."""
    return USER_ERASURE.build_key(_compute_hmac(salt, user_id), str(int(erased_at)))


def get_revocation_key(operator_key_id: str) -> DocumentKey:
    """Return the key of the tombstone that keeps a deleted venue's key from being restored."""
    return KEY_REVOCATION.build_key(operator_key_id)


def get_processed_event_key(diner_id: str, event_id: str) -> DocumentKey:
    """Return the key of the document that deduplicates a diner's location event."""
    return PROCESSED_EVENT.build_key(_compute_digest(f"{diner_id} {event_id}"))


def _matches_pattern(value: str, pattern: str) -> bool:
    return value.startswith(pattern[:-1]) if pattern.endswith("*") else value == pattern


def _compute_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _compute_hmac(salt: str, text: str) -> str:
    return hmac.digest(salt.encode(), text.encode(), "sha256").hex()
