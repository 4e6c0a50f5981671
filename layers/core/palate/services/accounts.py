"""Register and authenticate diners, create sign-in links, and save survey answers."""

import secrets
from dataclasses import replace

from palate.common.errors import ConflictError, UnauthenticatedError, UnavailableError
from palate.models.account import Account
from palate.models.credentials import Credential, Secret, generate_id
from palate.models.diner import Diner
from palate.models.feedback import Feedback
from palate.models.membership import MembershipPolicy
from palate.models.profile import Profile, Survey
from palate.models.quiz import Quiz
from palate.repositories.diners import DinerRepository

LINK_TTL_SECONDS = 15 * 60
SESSION_TTL_SECONDS = 30 * 24 * 3600
# Limits links, and the tokens issued for links, so that the account document stays small.
MAX_CREDENTIALS_PER_KIND = 10


def build_new_diner(diner_id: str, account: Account) -> Diner:
    """Return an unsaved diner with an empty profile and a random quiz seed."""
    return Diner(diner_id, account, Profile(), Quiz(seed=secrets.randbits(32)), Feedback())


def register_diner(diners: DinerRepository, membership: MembershipPolicy, now: float) -> Secret:
    """Store a new anonymous diner, and return their token."""
    token = Secret.generate("diner", generate_id())
    diner = build_new_diner(
        token.owner, Account(created=int(now), credentials=(token.to_credential(),))
    )
    diners.create(replace(diner, account=membership.renew_account(diner, now)))
    return token


def find_or_create_diner(diners: DinerRepository, user_id: str, now: float) -> tuple[str, bool]:
    """Return the id of the diner for the operator's `user_id`, and whether it was created."""
    if diner_id := diners.find_id_by_user_id(user_id):
        return diner_id, False
    diner = build_new_diner(generate_id(), Account(created=int(now), user_id=user_id))
    try:
        diners.create(diner)
    except ConflictError:
        if diner_id := diners.find_id_by_user_id(user_id):
            return diner_id, False
        raise UnavailableError("Another request is creating this diner. Try again.") from None
    return diner.id, True


def authenticate_diner(diners: DinerRepository, secret: Secret, now: float) -> Diner:
    """Return the diner who owns `secret`, or raise `UnauthenticatedError`."""
    diner = diners.load(secret.owner)
    if diner is None:
        raise _build_authentication_error(secret)
    _require_credential(diner, secret, now)
    return diner


def create_sign_in_link(diners: DinerRepository, diner: Diner, now: float) -> tuple[Secret, int]:
    """Store a single-use code, and return it with its expiry in seconds since the epoch."""
    code, expires = Secret.generate("link", diner.id), int(now) + LINK_TTL_SECONDS
    diners.update(diner, lambda diner: _add_credential(diner, code.to_credential(expires), now))
    return code, expires


def redeem_link(diners: DinerRepository, code: Secret, now: float) -> Secret:
    """Invalidate a link's `code`, and return a session token for its diner."""
    token = Secret.generate("diner", code.owner)
    session = token.to_credential(int(now) + SESSION_TTL_SECONDS)
    diners.update(
        authenticate_diner(diners, code, now),
        lambda diner: _add_credential(
            diner, session, now, redeemed=_require_credential(diner, code, now)
        ),
    )
    return token


def _require_credential(diner: Diner, secret: Secret, now: float) -> Credential:
    for credential in diner.account.credentials:
        if secret.matches(credential, now):
            return credential
    raise _build_authentication_error(secret)


def _build_authentication_error(secret: Secret) -> UnauthenticatedError:
    if secret.kind == "link":
        return UnauthenticatedError("The link has expired or was already used. Ask for a new one.")
    return UnauthenticatedError("The token is unknown or expired, or its diner was erased.")


def _add_credential(
    diner: Diner, new_credential: Credential, now: float, redeemed: Credential | None = None
) -> Diner:
    credentials = [
        credential
        for credential in diner.account.credentials
        if credential.is_active(now) and credential not in (redeemed, new_credential)
    ]
    # The token from sign-up has no expiry, and is never evicted.
    expiring = [
        credential
        for credential in credentials
        if credential.kind == new_credential.kind and credential.expires is not None
    ]
    if len(expiring) >= MAX_CREDENTIALS_PER_KIND:
        credentials.remove(expiring[0])
    return replace(
        diner,
        account=diner.account.model_copy(update={"credentials": (*credentials, new_credential)}),
    )


def save_survey(diners: DinerRepository, diner: Diner, survey: Survey) -> Diner:
    """Replace the profile fields that are set in `survey`, and return the updated diner."""
    return diners.update(
        diner, lambda diner: replace(diner, profile=diner.profile.apply_survey(survey))
    )
