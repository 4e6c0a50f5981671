"""The base classes of validated values and of stored documents."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict
from pydantic_core import from_json

from palate.common.errors import UnavailableError

# Converts a document's JSON fields, without `format`, from one format to the next.
Migration = Callable[[dict[str, Any]], dict[str, Any]]


class FrozenModel(BaseModel):
    """An immutable model that rejects unknown fields, so a misspelt restriction is an error."""

    # With `defer_build`, a cold start builds validators only for the models that its request uses.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class StoredModel(FrozenModel):
    """A model that is stored as JSON and read by later releases.

    To change its shape, increment the default of `format` and add a step to `migrations`.
    """

    # `migrations[n]` converts format n to n + 1. A format whose successor only added fields with
    # defaults needs no step. A subclass inherits the steps along with the `format`.
    migrations: ClassVar[Mapping[int, Migration]] = {}

    format: int = 1

    @classmethod
    def parse(cls, text: str | bytes) -> Self:
        """Parse stored JSON, applying in order the migrations from its format to the current one.

        Raises `UnavailableError` if the format is newer than this release's.
        """
        fields = from_json(text)
        stored_format = fields["format"]
        if stored_format > cls.model_fields["format"].default:
            raise UnavailableError(
                f"The stored data has format {stored_format}, from a newer release of Palate. "
                "Upgrade to read it."
            )
        del fields["format"]
        for source_format in sorted(cls.migrations):
            if source_format >= stored_format:
                fields = cls.migrations[source_format](fields)
        return cls.model_validate(fields)
