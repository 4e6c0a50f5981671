"""Venues' documents, and the indexes that find venues by beacon and by position."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from palate.common.base_models import StoredModel
from palate.common.errors import ConflictError, InvalidInputError, UnknownVenueError
from palate.common.text import compute_hash64
from palate.models.venue import VENUE_ID_PATTERN, Position, Venue, VenueDetails
from palate.repositories.operator_keys import revoke_orphaned_keys
from palate.repositories.storage_keys import (
    BEACON_ENTRY,
    FALLBACK_CATALOG_INDEX,
    MENU,
    NARROW_CELL_ENTRY,
    SOLD_OUT,
    VENUE,
    VENUE_DIRECTORY_ENTRY,
    WIDE_CELL_ENTRY,
    DocumentKey,
    DocumentType,
)
from palate.storage.documents import (
    Deletion,
    Document,
    DocumentStore,
    build_replacement,
    retry_on_conflict,
)
from palate.venues.menu import Menu, MenuRules
from palate.venues.venue_with_menu import SoldOutState, VenueWithMenu

_PARTS = (VENUE, MENU, SOLD_OUT)
_FALLBACK_CATALOG_KEY = FALLBACK_CATALOG_INDEX.build_key()
# Enough for a quiz, and few enough to read in one request.
_MAX_FALLBACK_VENUES = 12


class VenueIndexEntry(StoredModel):
    """A venue's entry in the directory, the beacon index or the spatial index."""

    id: str
    name: str
    lat: float
    lon: float
    radius_m: float
    weak_rssi: int


class FallbackCatalogIndex(StoredModel):
    """The first venues to get a menu, whose dishes the quiz uses while there is no catalog."""

    # By venue id, a hash that changes with the venue's menu or sold-out state.
    revisions: dict[str, int] = {}


class VenueRepository:
    """Stores venues with their menus and sold-out states, and maintains their indexes."""

    def __init__(self, documents: DocumentStore) -> None:
        self._documents = documents

    def load(self, ids: Sequence[str], rules: MenuRules) -> list[VenueWithMenu]:
        """Return the existing venues among up to 33 `ids`, in order, with verdicts by `rules`."""
        ids = [
            venue_id for venue_id in dict.fromkeys(ids) if re.fullmatch(VENUE_ID_PATTERN, venue_id)
        ]
        documents = self._documents.get_many(
            [part.build_key(venue_id) for venue_id in ids for part in _PARTS]
        )
        bodies = {(document.pk, document.sk): document.body for document in documents}
        venues = []
        for venue_id in ids:
            venue, menu, sold_out = (bodies.get(part.build_key(venue_id)) for part in _PARTS)
            if venue:
                current_menu = _parse_current_menu(venue_id, menu, rules) if menu else None
                sold_out_state = SoldOutState.parse(sold_out) if sold_out else SoldOutState()
                venues.append(VenueWithMenu(Venue.parse(venue), current_menu, sold_out_state))
        return venues

    def require(self, venue_id: str, rules: MenuRules) -> VenueWithMenu:
        """Return the venue with verdicts by `rules`, or raise `UnknownVenueError`."""
        for venue_with_menu in self.load([venue_id], rules):
            return venue_with_menu
        raise UnknownVenueError(venue_id)

    def load_stored_menu(self, venue_id: str) -> Menu | None:
        """Return the venue's menu as it is stored, without rebuilding outdated verdicts."""
        document = self._documents.get(*MENU.build_key(venue_id))
        return Menu.parse(document.body) if document else None

    def list_entries(self) -> list[VenueIndexEntry]:
        """Return the directory entry of every venue."""
        return _parse_entries(self._documents.query(VENUE_DIRECTORY_ENTRY.pk))

    def find_by_beacons(self, keys: Iterable[str]) -> dict[str, VenueIndexEntry]:
        """Map each of the beacon `keys` that is registered to its venue's entry."""
        documents = self._documents.get_many(
            [BEACON_ENTRY.build_key(key) for key in dict.fromkeys(keys)]
        )
        return {
            BEACON_ENTRY.parse_pk(document.pk): VenueIndexEntry.parse(document.body)
            for document in documents
        }

    def find_nearby(self, position: Position, everything: bool) -> list[VenueIndexEntry]:
        """Return the entries that the queries of `build_cell_queries` find."""
        lookups = build_cell_queries(position, everything)
        return _parse_entries(
            document for lookup in lookups for document in self._documents.query(*lookup)
        )

    def get_fallback_index(self) -> FallbackCatalogIndex:
        """Return the index of the venues that make up the fallback catalog."""
        document = self._documents.get(*_FALLBACK_CATALOG_KEY)
        return FallbackCatalogIndex.parse(document.body) if document else FallbackCatalogIndex()

    def put(self, venue_id: str, details: VenueDetails) -> None:
        """Create or replace a venue. Raises `ConflictError` if another one has its beacon."""
        if not re.fullmatch(VENUE_ID_PATTERN, venue_id):
            raise InvalidInputError("A venue's id has up to 64 letters, digits, dots and dashes.")
        venue = Venue(id=venue_id, details=details)
        fields = {"id": venue_id, **dict(details), **dict(details.location)}
        entry = VenueIndexEntry(
            **{name: fields[name] for name in VenueIndexEntry.model_fields.keys() - {"format"}}
        )

        def commit_venue() -> None:
            old = self._documents.get(*VENUE.build_key(venue_id))
            if old and Venue.parse(old.body) == venue:
                return
            keys = _build_index_keys(venue)
            index_documents = {
                (document.pk, document.sk): document for document in self._documents.get_many(keys)
            }
            for (pk, _), document in index_documents.items():
                if VenueIndexEntry.parse(document.body).id != venue_id:
                    beacon = BEACON_ENTRY.parse_pk(pk)
                    raise ConflictError(f"The beacon {beacon} belongs to another venue.")
            if old is None:  # An earlier release or an interrupted `remove` may have left keys.
                revoke_orphaned_keys(self._documents, venue_id)
            stale_keys = (
                set(_build_index_keys(Venue.parse(old.body))).difference(keys) if old else ()
            )
            self._documents.commit(
                build_replacement(old, VENUE.build_key(venue_id), venue),
                *(build_replacement(index_documents.get(key), key, entry) for key in keys),
                *(Deletion(*key) for key in stale_keys),
            )

        retry_on_conflict(commit_venue)

    def update_menu(
        self, venue_id: str, change: Callable[[Venue, Menu | None], Menu | None]
    ) -> bool:
        """Store the menu that `change` returns, and return whether it differs from the old one."""

        def commit_menu() -> bool:
            venue, old = self._load_venue_and_part(venue_id, MENU)
            old_menu = Menu.parse(old.body) if old else None
            menu = change(Venue.parse(venue.body), old_menu)
            if menu and menu != old_menu:
                stored = build_replacement(old, MENU.build_key(venue_id), menu)
                # The venue is rewritten too, so that the commit fails after a concurrent removal.
                self._documents.commit(
                    venue,
                    stored,
                    *self._iter_fallback_index_updates(venue_id, compute_hash64(stored.body)),
                )
            return menu != old_menu

        return retry_on_conflict(commit_menu)

    def update_sold_out(
        self, venue_id: str, change: Callable[[SoldOutState], SoldOutState]
    ) -> None:
        """Store the sold-out state that `change` returns."""

        def commit_sold_out() -> None:
            venue, old = self._load_venue_and_part(venue_id, SOLD_OUT)
            sold_out_state = change(SoldOutState.parse(old.body) if old else SoldOutState())
            stored = build_replacement(old, SOLD_OUT.build_key(venue_id), sold_out_state)
            self._documents.commit(
                venue,
                stored,
                *self._iter_fallback_index_updates(venue_id, compute_hash64(stored.body)),
            )

        retry_on_conflict(commit_sold_out)

    def remove(self, venue_id: str) -> None:
        """Delete the venue, which invalidates its operator keys at once, and then the keys."""

        def commit_removal() -> None:
            venue, _ = self._load_venue_and_part(venue_id, SOLD_OUT)
            keys = [
                MENU.build_key(venue_id),
                SOLD_OUT.build_key(venue_id),
                *_build_index_keys(Venue.parse(venue.body)),
            ]
            self._documents.commit(
                Deletion(venue.pk, venue.sk, venue.version),
                *(Deletion(*key) for key in keys),
                *self._iter_fallback_index_updates(venue_id, None),
            )

        retry_on_conflict(commit_removal)
        retry_on_conflict(lambda: revoke_orphaned_keys(self._documents, venue_id))

    def _load_venue_and_part(
        self, venue_id: str, part: DocumentType
    ) -> tuple[Document, Document | None]:
        keys = [VENUE.build_key(venue_id), part.build_key(venue_id)]
        is_valid_id = re.fullmatch(VENUE_ID_PATTERN, venue_id)
        documents = {
            document.sk: document
            for document in self._documents.get_many(keys if is_valid_id else [])
        }
        if VENUE.sk not in documents:
            raise UnknownVenueError(venue_id)
        return documents[VENUE.sk], documents.get(part.sk)

    def _iter_fallback_index_updates(
        self, venue_id: str, revision: int | None
    ) -> Iterator[Document]:
        """Yield the updated index if the venue is or fits in it. A None `revision` removes it."""
        old = self._documents.get(*_FALLBACK_CATALOG_KEY)
        revisions = FallbackCatalogIndex.parse(old.body).revisions if old else {}
        if venue_id in revisions or (
            revision is not None and len(revisions) < _MAX_FALLBACK_VENUES
        ):
            changed = {**revisions, venue_id: revision}
            new_revisions = {key: value for key, value in changed.items() if value is not None}
            yield build_replacement(
                old, _FALLBACK_CATALOG_KEY, FallbackCatalogIndex(revisions=new_revisions)
            )


def _parse_current_menu(venue_id: str, body: str, rules: MenuRules) -> Menu:
    menu = Menu.parse(body)
    return menu if menu.rules == rules.stamp else _get_cached_rebuilder(rules)(venue_id, body)


# Only one catalog is cached, since each keeps its files in /tmp.
@lru_cache(maxsize=1)
def _get_cached_rebuilder(rules: MenuRules) -> Callable[[str, str], Menu]:
    """Return a memoized menu rebuilder, so that outdated stored verdicts are never served."""
    from palate.venues.menu_builder import rebuild_menu

    return lru_cache(maxsize=64)(lambda venue, body: rebuild_menu(venue, Menu.parse(body), rules))


def _build_index_keys(venue: Venue) -> list[tuple[str, str]]:
    beacons = dict.fromkeys(BEACON_ENTRY.build_key(beacon.key) for beacon in venue.details.beacons)
    return [VENUE_DIRECTORY_ENTRY.build_key(venue.id), *beacons, *iter_cell_keys(venue)]


def _parse_entries(documents: Iterable[Document]) -> list[VenueIndexEntry]:
    return [VenueIndexEntry.parse(document.body) for document in documents]


def iter_cell_keys(venue: Venue) -> Iterator[DocumentKey]:
    """Yield the key of each of the venue's entries in the spatial index."""
    from palate.venues.spatial_index import is_narrow_venue, iter_venue_cells

    entry_type = NARROW_CELL_ENTRY if is_narrow_venue(venue) else WIDE_CELL_ENTRY
    return (entry_type.build_key(cell, venue.id) for cell in iter_venue_cells(venue))


def build_cell_queries(position: Position, everything: bool) -> list[tuple[str, str]]:
    """Return the `pk` and `sk` prefix of each query for venues whose radius may cover `position`.

    With `everything`, the queries find all nearby venues regardless of their radius.
    """
    from palate.venues.spatial_index import get_position_cells

    coarse_pk, fine_pk = map(WIDE_CELL_ENTRY.build_pk, get_position_cells(position))
    if everything:
        return [(coarse_pk, "")]
    return [(coarse_pk, WIDE_CELL_ENTRY.sk_prefix), (fine_pk, "")]
