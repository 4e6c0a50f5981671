"""Bearer secrets. Each names its kind and owner, so one read finds the hash to check it against."""

import hashlib
import hmac
import re
import secrets
from typing import Literal, NamedTuple, Self, cast, get_args

from palate.common.base_models import FrozenModel
from palate.common.errors import UnauthenticatedError

CredentialKind = Literal["diner", "link", "key", "tracker", "grant", "dietitian"]
_SECRET_PATTERN = re.compile(
    rf"palate_({'|'.join(get_args(CredentialKind))})_([0-9a-f]{{24}})_[0-9a-f]{{48}}"
)


def generate_id() -> str:
    """Return a random id of 24 hex digits."""
    return secrets.token_hex(12)


class Credential(FrozenModel):
    """The stored hash of a secret, with its expiry."""

    kind: CredentialKind
    digest: str
    expires: int | None = None

    def is_active(self, now: float) -> bool:
        """Return whether the credential is unexpired at `now`."""
        return self.expires is None or now < self.expires


class Secret(NamedTuple):
    """A bearer token or key, with the kind and owner id that its text encodes."""

    kind: CredentialKind
    owner: str
    text: str

    @classmethod
    def generate(cls, kind: CredentialKind, owner: str) -> Self:
        """Create a random secret of that kind for the id `owner`."""
        return cls(kind, owner, f"palate_{kind}_{owner}_{secrets.token_hex(24)}")

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse a bearer token, or raise `UnauthenticatedError`."""
        match = _SECRET_PATTERN.fullmatch(text)
        if not match:
            raise UnauthenticatedError("The bearer token is not a Palate token or key.")
        return cls(cast(CredentialKind, match[1]), match[2], text)

    @property
    def _digest(self) -> str:
        # 192 random bits cannot be guessed, so a slow, salted hash would add nothing.
        return hashlib.sha256(self.text.encode()).hexdigest()

    def to_credential(self, expires: int | None = None) -> Credential:
        """Return the form in which this secret is stored."""
        return Credential(kind=self.kind, digest=self._digest, expires=expires)

    def matches(self, credential: Credential, now: float) -> bool:
        """Return whether `credential` is this secret's, and is unexpired at `now`."""
        return hmac.compare_digest(self._digest, credential.digest) and credential.is_active(now)
