"""Diners who choose a meal together."""

from palate.common.base_models import StoredModel


class DiningGroup(StoredModel):
    """Diners who get shared recommendations. The API calls the group a table."""

    id: str
    members: tuple[str, ...]
    expires: int
    code: str
    code_expires: int


class GroupInvitation(StoredModel):
    """The document that maps an invitation code to its group's id, `table`."""

    table: str
