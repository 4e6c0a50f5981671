"""`palate prune`, and the pruning that follows an import."""

from palate.common.errors import PalateError
from palate.context import AppContext
from palate_batch.pruning import prune_storage
from palate_cli.options import DEFAULT_INSTALLATION, InstallationOptions, JsonFlag
from palate_cli.terminal import format_count, print_json, print_message


def prune(*, where: InstallationOptions = DEFAULT_INSTALLATION, as_json: JsonFlag = False) -> None:
    """Delete the snapshots and photos that nothing uses. Imports and the server do this too."""
    result = prune_storage(where.open_existing())
    print_message(
        f"Deleted {format_count(result.snapshots, 'snapshot')} and "
        f"{format_count(result.photos_deleted, 'photo')}, and set "
        f"{result.photos_set_aside:,} aside "
        "to go after a day."
    )
    if as_json:
        print_json(result._asdict())


def prune_after_import(app_context: AppContext) -> None:
    """Prune unused files. A failure is only reported, since the import has succeeded."""
    try:
        prune_storage(app_context)
    except PalateError as error:
        print_message(f"Unused files were not cleared away; run `palate prune`. {error}")
