"""`palate keys`"""

from cyclopts import App

from palate.repositories.operator_keys import issue_key, list_keys, revoke_key
from palate_cli.options import DEFAULT_INSTALLATION, InstallationOptions, JsonFlag
from palate_cli.terminal import print_json, print_message, print_result

app = App(name="keys")


@app.command
def create(
    *,
    name: str = "",
    venue: str | None = None,
    where: InstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> None:
    """Make an admin key, or a venue's. It is shown once.

    Parameters
    ----------
    name
        What the key is for.
    venue
        The id of the one venue that the key may change. It can do nothing else.
    """
    app_context = where.open()
    _, key = issue_key(app_context.documents, name, app_context.clock(), venue)
    print_message(f"Made the key {key.owner}. Keep it secret; Palate stores only its hash.")
    if as_json:
        print_json({"key": key.text, "id": key.owner})
    else:
        print_result(key.text)


@app.command(name="list")
def list_(*, where: InstallationOptions = DEFAULT_INSTALLATION, as_json: JsonFlag = False) -> None:
    """List the keys' ids and names."""
    for key in list_keys(where.open_existing().documents):
        if as_json:
            print_json(dict(key))
        else:
            venue_suffix = f" (venue {key.venue})" if key.venue else ""
            print_result(f"{key.id}  {key.created_at:%Y-%m-%d}  {key.name}{venue_suffix}")


@app.command
def revoke(key_id: str, /, *, where: InstallationOptions = DEFAULT_INSTALLATION) -> None:
    """Stop a key from working, at once."""
    revoke_key(where.open().documents, key_id)
    print_message(f"Revoked the key {key_id}.")
