"""Manage grants. A grant and its entry in the dietitian's client list change in one transaction."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from palate.common.errors import ForbiddenError, NotFoundError, TooLargeError, UnauthenticatedError
from palate.context import AppContext
from palate.models.account import Grant
from palate.models.credentials import Secret, generate_id
from palate.models.dietitian import Caller, Dietitian, DietitianClient, build_dietitian
from palate.models.diner import Diner
from palate.repositories.dietitians import build_account_document
from palate.repositories.diners import DinerRepository
from palate.repositories.storage_keys import get_client_key
from palate.services.diner_lifecycle import renew_expiry
from palate.storage.documents import Deletion, Document, build_replacement

INVITATION_TTL_SECONDS = 7 * 24 * 3600
MAX_GRANTS = 10

_INVALID_INVITATION_MESSAGE = (
    "The invitation has expired, was withdrawn or was already used. Ask for a new one."
)


def create_invitation(
    app_context: AppContext, diner: Diner, client_name: str
) -> tuple[Grant, Secret]:
    """Store a pending grant, and return it with the code that accepts it."""
    code, now = Secret.generate("grant", diner.id), int(app_context.clock())
    invitation = code.to_credential(now + INVITATION_TTL_SECONDS)
    grant = Grant(id=generate_id(), client_name=client_name, created=now, invitation=invitation)
    app_context.diners.update(diner, lambda diner: _add_grant(diner, grant, now))
    return grant, code


def get_inviting_diner(diners: DinerRepository, code: Secret, now: float) -> Diner:
    """Return the diner whose open invitation matches `code`, or raise `UnauthenticatedError`."""
    diner = diners.load(code.owner)
    if diner is None:
        raise UnauthenticatedError(_INVALID_INVITATION_MESSAGE)
    _require_invitation(diner, code, now)
    return diner


def accept_invitation(
    app_context: AppContext, code: Secret, dietitian: Dietitian, is_new: bool = False
) -> DietitianClient:
    """Give `dietitian` access to the diner who issued `code`.

    With `is_new`, the dietitian's account is stored in the same transaction, so that one invitation
    creates at most one account.
    """
    now = app_context.clock()
    diner = get_inviting_diner(app_context.diners, code, now)
    account_documents = [build_account_document(dietitian)] if is_new else []
    grant = _commit_accepted_grant(
        app_context,
        diner,
        dietitian,
        lambda current: _require_invitation(current, code, now),
        account_documents,
    )
    return DietitianClient.from_grant(diner.id, grant)


def enroll_client(app_context: AppContext, diner: Diner, name: str, dietitian: Dietitian) -> Grant:
    """Give `dietitian` access without an invitation. `name` is the client name that they see."""
    grant = Grant(id=generate_id(), client_name=name, created=int(app_context.clock()))
    return _commit_accepted_grant(app_context, diner, dietitian, lambda diner: grant, [])


def revoke_access(diners: DinerRepository, diner: Diner, grant_id: str, caller: Caller) -> None:
    """Delete a grant, keeping the restrictions that its dietitian set."""

    def find_matching_grants(diner: Diner) -> list[Grant]:
        return [grant for grant in diner.account.grants if grant.id == grant_id]

    def remove_grant(diner: Diner) -> Diner:
        return _replace_grants(
            diner, (grant for grant in diner.account.grants if grant.id != grant_id)
        )

    def build_client_deletions(diner: Diner) -> Iterator[Deletion]:
        return (
            Deletion(*get_client_key(grant.dietitian, diner.id))
            for grant in find_matching_grants(diner)
            if grant.dietitian
        )

    if not find_matching_grants(diner):
        raise NotFoundError("There is no such grant.")
    if caller.dietitian and find_matching_grants(diner)[0].dietitian != caller.dietitian.id:
        raise ForbiddenError("That grant is another dietitian's.")
    diners.update(diner, remove_grant, build_client_deletions)


def remove_dietitian(app_context: AppContext, dietitian_id: str) -> None:
    """Revoke a dietitian's grants, and delete the account last, so that a retry is possible."""
    for client in app_context.dietitians.list_clients(dietitian_id):
        diner = app_context.diners.load(client.id)
        if diner and (grant := diner.account.find_grant(dietitian_id)):
            revoke_access(app_context.diners, diner, grant.id, Caller("operator"))
    app_context.dietitians.remove(dietitian_id)


def _commit_accepted_grant(
    app_context: AppContext,
    diner: Diner,
    dietitian: Dietitian,
    get_grant: Callable[[Diner], Grant],
    extra_documents: list[Document],
) -> Grant:
    """Store the grant as accepted, replacing any earlier grant to the same dietitian."""
    accepted_fields = {
        "invitation": None,
        "dietitian": dietitian.id,
        "dietitian_name": dietitian.name,
    }
    now = app_context.clock()

    def build_accepted_grant(diner: Diner) -> Grant:
        return get_grant(diner).model_copy(update=accepted_fields)

    def build_related_documents(diner: Diner) -> list[Document]:
        key, client = (
            get_client_key(dietitian.id, diner.id),
            DietitianClient.from_grant(diner.id, build_accepted_grant(diner)),
        )
        return [build_replacement(app_context.documents.get(*key), key, client), *extra_documents]

    updated_diner = app_context.diners.update(
        diner,
        lambda current: _add_grant(current, build_accepted_grant(current), now),
        build_related_documents,
    )
    renew_expiry(app_context, updated_diner)
    return updated_diner.account.grants[-1]


def _require_invitation(diner: Diner, code: Secret, now: float) -> Grant:
    for grant in diner.account.grants:
        if grant.invitation and code.matches(grant.invitation, now):
            return grant
    raise UnauthenticatedError(_INVALID_INVITATION_MESSAGE)


def _add_grant(diner: Diner, new_grant: Grant, now: float) -> Diner:
    replaced = new_grant.dietitian and diner.account.find_grant(new_grant.dietitian)
    other_grants = [
        grant
        for grant in diner.account.grants
        if grant.is_active(now) and grant.id != new_grant.id and grant != replaced
    ]
    if len(other_grants) >= MAX_GRANTS:
        raise TooLargeError(
            f"A diner may have {MAX_GRANTS} grants and invitations. Revoke one first."
        )
    return _replace_grants(diner, [*other_grants, new_grant])


def _replace_grants(diner: Diner, grants: Iterable[Grant]) -> Diner:
    return replace(diner, account=diner.account.model_copy(update={"grants": tuple(grants)}))


def register_dietitian(
    app_context: AppContext, name: str, invitation_code: Secret | None
) -> tuple[Dietitian, Secret]:
    """Create a dietitian's account and token, accepting `invitation_code` if there is one."""
    dietitian, token = build_dietitian(name, app_context.clock())
    if invitation_code:
        accept_invitation(app_context, invitation_code, dietitian, is_new=True)
    else:
        app_context.dietitians.add(dietitian)
    return dietitian, token
