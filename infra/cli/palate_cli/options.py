"""Flags that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators
from platformdirs import user_data_path

from palate.bootstrap import DATABASE, create_context_from_environment
from palate.common.errors import InvalidInputError
from palate.common.settings import Settings
from palate.context import AppContext
from palate_batch.importers import ReadOptions
from palate_batch.ratings.options import RatingsReadOptions

JsonFlag = Annotated[bool, Parameter(name="--json", help="Print the result as JSON.")]
CatalogReadFlags = Annotated[ReadOptions, Parameter(name="*", group="Reading")]
RatingsReadFlags = Annotated[RatingsReadOptions, Parameter(name="*", group="Reading")]
DEFAULT_CATALOG_OPTIONS, DEFAULT_RATINGS_OPTIONS = ReadOptions(), RatingsReadOptions()
ScaleOption = Annotated[
    str | None,
    Parameter(
        help="The worst and the best rating, such as 1-10. By default, the usual scale that fits.",
        allow_leading_hyphen=True,
    ),
]
SeedOption = Annotated[
    int, Parameter(help="A run is repeated by its seed.", validator=validators.Number(gte=0))
]
ModelDirectoryOption = Annotated[
    Path | None,
    Parameter(
        help="A folder with SigLIP 2's config.json, model.safetensors and tokenizer.json, "
        "instead of the download."
    ),
]


@Parameter(name="*", group="Where")
@dataclass(frozen=True, kw_only=True)
class InstallationOptions:
    """The flags that select a local installation or a deployed stack."""

    data: Path | None = None
    """The folder of a local installation. By default, `palate/data` in your user data folder."""

    stack: str | None = None
    """The name of a deployed stack, reached with your usual AWS credentials and region."""

    def get_environment(self) -> dict[str, str]:
        """Return the environment variables that point the functions at this installation."""
        if self.stack is None:
            return {"PALATE_DATA": str(self.data or user_data_path("palate") / "data")}
        if self.data is not None:
            raise InvalidInputError("Give --data or --stack, not both.")
        # Deferred: boto3 is slow to import, and a local installation does not need it.
        from palate_cli.stack import fetch_stack_environment

        return fetch_stack_environment(self.stack)

    def open(self) -> AppContext:
        """Create the installation's context, and its data directory if that is missing."""
        return create_context_from_environment(self.get_environment())

    def open_existing(self) -> AppContext:
        """Create the context of an installation that must already exist.

        Use this for commands that would appear to succeed on an empty installation after a typo in
        `--data`.
        """
        if self.data_directory and not is_installation(self.data_directory):
            raise InvalidInputError(
                f"There is no installation in {self.data_directory}. Check --data or --stack."
            )
        return self.open()

    @property
    def data_directory(self) -> Path | None:
        """The absolute data directory, or None for a stack."""
        return None if self.stack else Settings(self.get_environment()).data_directory.resolve()


def is_installation(directory: Path) -> bool:
    """Return whether `directory` contains a Palate database."""
    return (directory / DATABASE).is_file()


DEFAULT_INSTALLATION = InstallationOptions()
# A command that stores nothing takes these flags too, so that a script can pass them to all.
IgnoredInstallationOptions = Annotated[InstallationOptions, Parameter(show=False)]
