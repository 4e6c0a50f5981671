"""Dietitians' accounts and their lists of clients."""

from collections.abc import Iterator

from palate.common.errors import NotFoundError, UnauthenticatedError
from palate.models.credentials import Secret
from palate.models.dietitian import Dietitian, DietitianClient
from palate.repositories.storage_keys import DIETITIAN, DIETITIAN_CLIENT
from palate.storage.documents import (
    Deletion,
    Document,
    DocumentStore,
    build_replacement,
    retry_on_conflict,
)


def build_account_document(dietitian: Dietitian) -> Document:
    """Return the document of a new dietitian's account."""
    return Document(*DIETITIAN.build_key(dietitian.id), dietitian.model_dump_json())


class DietitianRepository:
    """Stores dietitians' accounts and reads their client lists."""

    def __init__(self, documents: DocumentStore) -> None:
        self._documents = documents

    def add(self, dietitian: Dietitian) -> None:
        """Store a new dietitian."""
        self._documents.commit(build_account_document(dietitian))

    def require(self, dietitian_id: str) -> Dietitian:
        """Return the dietitian, or raise `NotFoundError`."""
        return Dietitian.parse(self._require_document(dietitian_id).body)

    def authenticate(self, token: Secret, now: float) -> Dietitian:
        """Return the dietitian who owns `token`, or raise `UnauthenticatedError`."""
        document = self._documents.get(*DIETITIAN.build_key(token.owner))
        dietitian = Dietitian.parse(document.body) if document else None
        if not (dietitian and token.matches(dietitian.credential, now)):
            raise UnauthenticatedError("The dietitian's token is unknown, or was replaced.")
        return dietitian

    def iter_all(self) -> Iterator[Dietitian]:
        """Yield every dietitian, ordered by id."""
        return (Dietitian.parse(document.body) for document in self._documents.query(DIETITIAN.pk))

    def list_clients(self, dietitian_id: str) -> list[DietitianClient]:
        """Return the entries of the dietitian's client list."""
        documents = self._documents.query(
            DIETITIAN_CLIENT.build_pk(dietitian_id), DIETITIAN_CLIENT.sk_prefix
        )
        return [DietitianClient.parse(document.body) for document in documents]

    def replace_token(self, dietitian_id: str) -> Secret:
        """Issue and return a new token, which invalidates the previous one."""
        token = Secret.generate("dietitian", dietitian_id)

        def write_credential() -> None:
            document = self._require_document(dietitian_id)
            updated = Dietitian.parse(document.body).model_copy(
                update={"credential": token.to_credential()}
            )
            self._documents.commit(build_replacement(document, document[:2], updated))

        retry_on_conflict(write_credential)
        return token

    def remove(self, dietitian_id: str) -> None:
        """Delete the dietitian's account."""
        self._documents.commit(Deletion(*DIETITIAN.build_key(dietitian_id)))

    def _require_document(self, dietitian_id: str) -> Document:
        # DynamoDB rejects an empty or very long key.
        key = DIETITIAN.build_key(dietitian_id[:64])
        document = self._documents.get(*key) if dietitian_id else None
        if document is None:
            raise NotFoundError("There is no such dietitian.")
        return document
