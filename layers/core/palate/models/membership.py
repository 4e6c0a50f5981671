"""Who may sign up, and how long an anonymous diner who never comes back is kept."""

from typing import NamedTuple

from palate.common.settings import DEFAULT_IDLE_DAYS, DEFAULT_OPEN_SIGN_UP
from palate.models.account import Account
from palate.models.diner import Diner

_SECONDS_PER_DAY = 24 * 3600
# An expiry is set a twelfth further out than the idle period, so that a visit seldom moves it.
_RETAINED_SECONDS_PER_DAY = _SECONDS_PER_DAY + _SECONDS_PER_DAY // 12


class MembershipPolicy(NamedTuple):
    open_sign_up: bool = DEFAULT_OPEN_SIGN_UP
    # 0 for ever.
    idle_days: int = DEFAULT_IDLE_DAYS

    def renew_account(self, diner: Diner, now: float) -> Account:
        """Return the diner's account with the expiry for a visit at `now`."""
        account = diner.account
        is_known = account.user_id is not None or diner.profile.imposed
        if not self.idle_days or is_known or any(grant.dietitian for grant in account.grants):
            return account.with_expiry(None, None)
        earliest, latest = int(now) + self.idle_days * _SECONDS_PER_DAY, self._calculate_expiry(now)
        # A day's grace, since clocks differ.
        is_in_range = (
            account.expires is not None and earliest <= account.expires <= latest + _SECONDS_PER_DAY
        )
        if is_in_range and account.idle_days == self.idle_days:
            return account
        return account.with_expiry(latest, self.idle_days)

    def extend_account(self, account: Account, version: int, now: float) -> Account:
        """Return `account` with the expiry that its last visit would have under `idle_days`.

        The expiry never moves earlier, and a second call changes nothing. `version` is that of the
        account's document.
        """
        if account.expires is None or not self.idle_days:
            return account.with_expiry(None, None)
        if account.idle_days is not None:
            renewed_at = account.expires - account.idle_days * _RETAINED_SECONDS_PER_DAY
        elif version == 1:  # Not rewritten since sign-up.
            renewed_at = account.created
        elif account.expires > now:  # The last visit is unknown, so assume the latest possible.
            renewed_at = int(now)
        else:
            return account
        expires = self._calculate_expiry(renewed_at)
        return (
            account.with_expiry(expires, self.idle_days) if expires > account.expires else account
        )

    def _calculate_expiry(self, renewed_at: float) -> int:
        return int(renewed_at) + self.idle_days * _RETAINED_SECONDS_PER_DAY
