"""Tests that data stored by a release is readable by every later release.

Each archive holds a data directory that a release wrote, and that release's responses. The
catalog's word index is omitted for its size; like all derived data, it is rebuilt.
"""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from palate.bootstrap import create_local_context
from palate.models.dish import Dish
from palate.models.membership import MembershipPolicy
from palate.services.dish_lookup import get_dishes
from palate_batch.catalog.jobs import rebuild_catalog
from tests.support.api import Api, DinerClient
from tests.support.context import override_context
from tests.support.server import run_palate
from tests.venues.scenario import HERE, build_beacon, find_nearby_venues, get_ids, get_offered_ids


def as_then(now, then):
    """Return `now` with only the fields of `then`, and with the format numbers of `then`."""
    if isinstance(then, dict):
        return {
            name: as_then(now[name], old) if name != "format" else old for name, old in then.items()
        }
    if isinstance(then, list):
        return [as_then(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize(
    "archive", sorted(Path(__file__).parent.glob("*.zip")), ids=lambda p: p.stem
)
def test_a_released_format_opens_whole(archive, tmp_path):
    with ZipFile(archive) as stored:
        stored.extractall(tmp_path)
    then = json.loads((tmp_path / "expected.json").read_text())
    api = Api(create_local_context(tmp_path))
    override_context(api.app_context, membership=MembershipPolicy(idle_days=0))
    assert rebuild_catalog(api.app_context.files)

    diner = DinerClient(api, then["id"], then["token"])
    assert list(get_dishes(api.app_context)) == list(map(Dish.model_validate, then["dishes"]))
    assert as_then(diner.get("/export"), then["export"]) == then["export"]
    assert sorted(diner.get_recommended_ids()) == then["offered"]
    assert len(api.app_context.crowd.get().heads) == 3
    found = api.call("POST", "/v1/admin/diners", {"user_id": "fish-eater-1"}, then["key"])
    assert not found.ok["created"]
    for path, token, answer in then.get("reads", []):
        assert as_then(api.call("GET", path, None, token).ok, answer) == answer, path
    assert api.create_diner().get("/quiz?pairs=true")["kind"] == "pair"
    if venue := then.get("venue"):
        (found,) = find_nearby_venues(diner, beacons=[build_beacon(1)])
        assert sorted(get_ids(found["dishes"])) == venue["offered"] == get_offered_ids(diner)
        assert get_ids(find_nearby_venues(diner, location=HERE)) == ["mensa"]
        assert api.call("GET", "/v1/venues/mensa/menu", None, venue["key"]).ok["status"] == "open"
        api.call("GET", "/v1/venues", None, venue["key"]).expect_problem(403)


def test_a_released_backup_is_restored(tmp_path):
    backup = Path(__file__).with_name("backup-1.palate")
    then = json.loads(backup.with_suffix(".json").read_text())
    run_palate("restore", backup, "--data", tmp_path, "--nothing-newer", "--with-access")
    api = Api(create_local_context(tmp_path))
    for token in (then["token"], then["dietitian"]):
        profile = DinerClient(api, then["id"], token).get("/profile")
        assert (profile["allergens"], profile["imposed"][0]["avoid"]) == (["egg"], ["okra"])
    assert api.app_context.diners.was_erased(then["erased"])
    assert api.app_context.files.read("photo-cache/note") == b"kept"
