"""Corrupts stored files, and runs commands in-process against the corrupted installation."""

import json

from palate.storage.manifest import MANIFEST_FILE, RECOVERY_FILE
from palate.storage.snapshots import Snapshot
from palate_cli.main import app

DAMAGE_KINDS = ("truncated", "missing", "flipped")


def damage_content(content, kind):
    if kind == "truncated":
        return content[: len(content) * 3 // 4]
    index = len(content) * 3 // 4
    return content[:index] + bytes([content[index] ^ 1]) + content[index + 1 :]


def damage_file(files, name, kind):
    if kind == "missing":
        files.delete(name)
    else:
        files.write(name, damage_content(files.read(name), kind))


def get_published_file(snapshot_store, name):
    return (
        f"{snapshot_store.name}/{name}"
        if "pointer" in name
        else snapshot_store.get_prefix(snapshot_store.read_pointer().current) + name
    )


def damage_published_file(snapshot_store, name, kind="truncated"):
    damage_file(snapshot_store.blob_store, get_published_file(snapshot_store, name), kind)


def convert_to_legacy(snapshot_store, without=()):
    """Store the published snapshot as releases without checksums did."""
    snapshot_id = snapshot_store.read_pointer().current
    prefix, metadata = (
        snapshot_store.get_prefix(snapshot_id),
        Snapshot(snapshot_store, snapshot_id).manifest.metadata,
    )
    snapshot_store.blob_store.write(prefix + MANIFEST_FILE, json.dumps(metadata).encode())
    for name in (RECOVERY_FILE, *without):
        snapshot_store.blob_store.delete(prefix + name)


def run_command(*arguments):
    return app([*map(str, arguments)], result_action="return_value", exit_on_error=False)
