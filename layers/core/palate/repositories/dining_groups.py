"""Dining groups. A diner's membership and the group's member list change in one transaction."""

import re
import secrets
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from palate.common.errors import NotFoundError, TooLargeError
from palate.models.credentials import generate_id
from palate.models.diner import Diner
from palate.models.dining_group import DiningGroup, GroupInvitation
from palate.models.location import GroupMembership
from palate.repositories.diners import DinerRepository
from palate.repositories.storage_keys import DINING_GROUP, GROUP_INVITATION
from palate.storage.documents import Deletion, Document, DocumentStore, retry_on_conflict

MAX_MEMBERS = 12
GROUP_TTL_SECONDS = 4 * 3600
CODE_TTL_SECONDS = 15 * 60
# Crockford's Base32, which has no confusable characters. A code of eight cannot be guessed before
# it expires.
_CODE_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_CODE_NORMALIZATION = str.maketrans("OIL", "011", " -")


class DiningGroupRepository:
    """Stores dining groups and their invitation codes."""

    def __init__(self, documents: DocumentStore) -> None:
        self._documents, self._diners = documents, DinerRepository(documents)

    def find_by_diner(self, diner: Diner, now: float) -> DiningGroup | None:
        """Return the diner's current group, or None."""
        membership = diner.outing.drop_expired(now).seat
        document = (
            self._documents.get(*DINING_GROUP.build_key(membership.table)) if membership else None
        )
        return DiningGroup.parse(document.body) if document else None

    def require(self, group_id: str, diner: Diner, now: float) -> DiningGroup:
        """Return the group `group_id` if the diner is a member, or raise `NotFoundError`."""
        group = self.find_by_diner(diner, now)
        if group is None or group.id != group_id:
            raise NotFoundError("You are not at that table. It may have ended.")
        return group

    def load_members(self, diner: Diner, group: DiningGroup | None) -> list[Diner]:
        """Return `diner`, followed by the other members of `group`."""
        other_ids = [member for member in group.members if member != diner.id] if group else []
        return [diner, *self._diners.load_many(other_ids)]

    def create(self, diner: Diner, now: float) -> DiningGroup:
        """Create a group with `diner` as its only member. They leave any previous group."""
        expires = int(now) + GROUP_TTL_SECONDS
        group = DiningGroup(
            id=generate_id(), members=(diner.id,), expires=expires, **_generate_code_fields(now)
        )
        self._move_diner(
            diner,
            group,
            now,
            lambda: [_build_group_document(group, 0), _build_invitation_document(group)],
        )
        return group

    def join(self, diner: Diner, code: str, now: float) -> DiningGroup:
        """Move `diner` to the group with the invitation `code`, and return that group."""
        code = code.upper().translate(_CODE_NORMALIZATION).strip()
        invitation = (
            self._documents.get(*GROUP_INVITATION.build_key(code))
            if re.fullmatch(r"\w{8}", code)
            else None
        )
        document = invitation and self._documents.get(
            *DINING_GROUP.build_key(GroupInvitation.parse(invitation.body).table)
        )
        group = DiningGroup.parse(document.body) if document else None
        if group is None or group.code != code or group.code_expires <= now:
            raise NotFoundError("That code is wrong or has expired. Ask the table for a new one.")

        def add_member(group: DiningGroup) -> DiningGroup:
            members = tuple(dict.fromkeys((*group.members, diner.id)))
            if len(members) > MAX_MEMBERS:
                raise TooLargeError(f"A table seats {MAX_MEMBERS}, and this one is full.")
            return group.model_copy(update={"members": members})

        joined = group

        def build_join_documents() -> list[Document]:
            # Reloaded on each attempt, since the members may have changed after the first read.
            nonlocal joined
            joined, version = self._load_and_apply_change(joined.id, add_member)
            return [_build_group_document(joined, version)]

        self._move_diner(diner, group, now, build_join_documents)
        return joined

    def leave(self, diner: Diner, now: float) -> Diner:
        """Remove `diner` from their group, and return the updated diner."""
        return self._move_diner(diner, None, now, list)

    def renew_code(self, group: DiningGroup, now: float) -> DiningGroup:
        """Give `group` a new invitation code, which invalidates the previous one."""

        def commit_new_code() -> DiningGroup:
            code = _generate_code_fields(now)
            renewed, version = self._load_and_apply_change(
                group.id, lambda stored_group: stored_group.model_copy(update=code)
            )
            self._documents.commit(
                _build_group_document(renewed, version), _build_invitation_document(renewed)
            )
            return renewed

        return retry_on_conflict(commit_new_code)

    def _move_diner(
        self,
        diner: Diner,
        destination: DiningGroup | None,
        now: float,
        build_destination_documents: Callable[[], list[Document]],
    ) -> Diner:
        """Move `diner` to `destination`, or out of any group. An emptied group is deleted."""
        membership = (
            GroupMembership(table=destination.id, expires=destination.expires)
            if destination
            else None
        )

        def set_membership(diner: Diner) -> Diner:
            return replace(
                diner, outing=diner.outing.drop_expired(now).model_copy(update={"seat": membership})
            )

        def iter_group_changes(diner: Diner) -> Iterator[Document | Deletion]:
            yield from build_destination_documents()
            old_membership = diner.outing.seat
            if (
                old_membership
                and old_membership != membership
                and (document := self._documents.get(*DINING_GROUP.build_key(old_membership.table)))
            ):
                group = DiningGroup.parse(document.body)
                if other_ids := tuple(member for member in group.members if member != diner.id):
                    yield _build_group_document(
                        group.model_copy(update={"members": other_ids}), document.version
                    )
                else:
                    yield Deletion(document.pk, document.sk, document.version)

        return self._diners.update(diner, set_membership, iter_group_changes)

    def _load_and_apply_change(
        self, group_id: str, change: Callable[[DiningGroup], DiningGroup]
    ) -> tuple[DiningGroup, int]:
        """Return the changed group, and the version of the document that it replaces."""
        document = self._documents.get(*DINING_GROUP.build_key(group_id))
        if document is None:
            raise NotFoundError("That table has just ended.")
        return change(DiningGroup.parse(document.body)), document.version


def _generate_code_fields(now: float) -> dict[str, Any]:
    code = "".join(secrets.choice(_CODE_ALPHABET) for _ in range(8))
    return {"code": code, "code_expires": int(now) + CODE_TTL_SECONDS}


def _build_group_document(group: DiningGroup, version: int) -> Document:
    return Document(
        *DINING_GROUP.build_key(group.id), group.model_dump_json(), version, group.expires
    )


def _build_invitation_document(group: DiningGroup) -> Document:
    body = GroupInvitation(table=group.id).model_dump_json()
    return Document(*GROUP_INVITATION.build_key(group.code), body, expires=group.code_expires)
