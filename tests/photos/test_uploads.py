"""Tests for diners' photo uploads, through the real handlers."""

from contextlib import suppress
from dataclasses import replace

import httpx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from palate.common.errors import InvalidInputError, NotFoundError
from palate.image_model.model import get_tower_path
from palate.models.liked_photos import MAX_LIKED_PHOTOS
from palate.repositories.photo_quota import PhotoQuota
from palate.repositories.storage_keys import get_erasure_key
from palate_batch.photos.model import SiglipModel
from palate_functions.http.uploads import extract_uploaded_file
from tests.photos.images import encode_image, generate_photo
from tests.photos.photo_catalog import (
    build_entries,
    get_dish_kinds,
    import_photo_catalog,
    install_photo_model,
)
from tests.support.api import Api
from tests.support.context import override_context
from tests.support.tiny_model import write_tiny_model

DISPOSITION = b'Content-Disposition: form-data; filename="a"; '
PIZZA = generate_photo("pizza", 99)


@pytest.fixture
def open_api(api, colour_model):
    import_photo_catalog(api.app_context, colour_model)
    install_photo_model(api.app_context, colour_model)
    return api


def upload_photo(diner, content=PIZZA, query="limit=4"):
    return diner.call("POST", f"/photos?{query}", content)


def test_a_photo_gets_its_dish_lookalikes_and_a_marked_estimate(open_api):
    seen = upload_photo(open_api.create_diner()).ok
    assert (seen["food"], seen["labels"][0], seen["liked"]) == (True, "pizza", False)
    assert seen["probabilities"] == sorted(seen["probabilities"], reverse=True)
    assert np.linalg.norm(seen["vector"]) == pytest.approx(1, abs=1e-4)
    assert get_dish_kinds(seen["dishes"]) == {"pizza"}
    assert "closest to your photo" in seen["dishes"][0]["reasons"][0]
    assert seen["nutrition"]["quality"] == "estimated"
    ((nutrient, amount),) = seen["nutrition"]["amounts"].items()
    assert nutrient == "calories"
    assert 400 < amount["low"] <= amount["likely"] <= amount["high"] <= 870
    assert 800 <= amount["likely"] <= 870


def test_lookalikes_pass_the_screen_and_the_estimate_does_not_bend_to_it(open_api):
    anybody = upload_photo(open_api.create_diner(), query="limit=500").ok
    strict = open_api.create_diner(allergens=["peanut"], limits={"calories": {"max": 500}})
    seen = upload_photo(strict, query="limit=500&like=true").ok
    assert {dish["id"] for dish in seen["dishes"]} == set(strict.get_recommended_ids())
    assert len(seen["dishes"]) == 14
    assert get_dish_kinds(seen["dishes"]) == {"salad", "soup"}
    assert seen["nutrition"] == anybody["nutrition"]
    assert "Nothing here says that the food in your photo is free" in seen["notes"][-1]


def test_what_is_not_food_gets_no_guesses_and_cannot_be_liked(open_api):
    diner = open_api.create_diner()
    seen = upload_photo(diner, generate_photo("logo")).ok
    assert (seen["food"], seen["labels"], seen["dishes"], seen["nutrition"]) == (
        False,
        [],
        [],
        None,
    )
    assert "not look like food" in upload_photo(
        diner, generate_photo("logo"), "like=true"
    ).expect_problem(422)
    assert diner.get("/liked-photos") == {"photos": []}


@pytest.mark.parametrize("kind", ["pizza", "salad"])
def test_a_liked_photo_teaches_taste_through_any_later_catalog(
    open_api, colour_model, kind, tmp_path
):
    diner, other = (
        open_api.create_diner(),
        SiglipModel(write_tiny_model(tmp_path / "other", 1), print),
    )
    assert upload_photo(diner, generate_photo(kind, 99), "like=true").ok["liked"]
    for model, photos in ((colour_model, True), (None, False), (other, True)):
        import_photo_catalog(open_api.app_context, model, build_entries(photos))
        assert get_dish_kinds(diner.get("/recommendations?limit=2")["dishes"]) == {kind}
        assert get_dish_kinds(
            upload_photo(diner, generate_photo(kind, 98), "limit=2").ok["dishes"]
        ) == {kind}


def test_a_catalog_that_cannot_place_the_photo_says_so(api, colour_model):
    install_photo_model(api.app_context, colour_model)
    diner = api.create_diner()
    assert "nothing to compare" in upload_photo(diner, query="like=true").ok["notes"][0]
    foreign = [
        replace(entry, dish=entry.dish.model_copy(update={"title": "Tagesgericht"}))
        for entry in build_entries(photos=False)
    ]
    import_photo_catalog(api.app_context, None, foreign)
    seen = upload_photo(diner).ok
    assert (seen["labels"][0], seen["dishes"], seen["nutrition"]) == ("pizza", [], None)
    assert len(diner.get_recommended_ids()) == len(foreign)


def test_few_dishes_with_figures_give_no_estimate(api, colour_model):
    import_photo_catalog(api.app_context, colour_model, build_entries()[::2])
    install_photo_model(api.app_context, colour_model)
    seen = upload_photo(api.create_diner()).ok
    assert seen["dishes"] and seen["nutrition"] is None


def test_likes_count_once_are_bounded_and_can_be_taken_back(open_api):
    diner = open_api.create_diner()
    first, again = (upload_photo(diner, query="like=true").ok for _ in range(2))
    (exported,) = diner.get("/export")["photos"]["liked"]
    assert exported["id"] == first["id"] == again["id"]
    assert np.dot(exported["vector"], first["vector"]) > 0.999
    ids = [
        upload_photo(diner, generate_photo("soup", n), "like=true").ok["id"]
        for n in range(MAX_LIKED_PHOTOS)
    ]
    for _ in range(2):
        assert diner.call("DELETE", f"/liked-photos/{ids[0]}").status == 204
    assert [photo["id"] for photo in diner.get("/liked-photos")["photos"]] == ids[:0:-1]


def test_no_photo_is_kept_and_erasure_leaves_nothing(each_backend, colour_model):
    install_photo_model(each_backend, colour_model)
    names = [
        *each_backend.files.list_names("photos/"),
        *each_backend.files.list_names("photo-cache/"),
    ]
    diner = Api(each_backend).create_diner()
    before_any_photo = each_backend.diners.load(diner.id)
    assert upload_photo(diner, query="like=true").ok["liked"]
    assert [
        *each_backend.files.list_names("photos/"),
        *each_backend.files.list_names("photo-cache/"),
    ] == names
    diner.call("DELETE")
    with pytest.raises(NotFoundError):
        PhotoQuota().consume(each_backend.documents, before_any_photo, each_backend.clock())
    left = sorted(document[:2] for document in each_backend.documents.scan())
    assert left == [get_erasure_key(diner.id), ("quota", "photos")]


def test_a_warm_function_fetches_the_model_once(on_aws, colour_model, monkeypatch):
    install_photo_model(on_aws, colour_model)
    diner, fetched, fetch = Api(on_aws).create_diner(), [], on_aws.files.get_local_path
    monkeypatch.setattr("palate_vision.towers._loaded", {})
    monkeypatch.setattr(
        on_aws.files, "get_local_path", lambda name: fetched.append(name) or fetch(name)
    )
    assert all(upload_photo(diner).ok["food"] for _ in range(3))
    assert len(fetched) == len(set(fetched))
    assert sum(name.endswith(".onnx") for name in fetched) == 1


def test_quotas_hold_for_a_diner_and_for_all_until_midnight(open_api):
    app_context = open_api.app_context
    # Use the current day; otherwise the store would treat the diners as expired.
    now = int(app_context.clock()) // 86_400 * 86_400 + 86_000
    override_context(app_context, photo_quota=PhotoQuota(per_diner=2, per_day=3))
    override_context(app_context, clock=lambda: now)
    first, second = open_api.create_diner(), open_api.create_diner()
    upload_photo(first, b"not a photo").expect_problem(422)
    assert upload_photo(first).ok and upload_photo(first).ok
    refused = upload_photo(first)
    assert "A diner may send 2" in refused.expect_problem(429)
    assert refused.headers["Retry-After"] == "400"
    assert upload_photo(second).ok
    assert "All diners together" in upload_photo(second).expect_problem(429)
    assert first.get_recommended_ids()
    now += 400
    assert upload_photo(first).ok and upload_photo(second).ok


def test_a_photo_needs_the_diners_own_token(open_api):
    diner, other = open_api.create_diner(), open_api.create_diner()
    open_api.call("POST", f"/v1/diners/{diner.id}/photos", PIZZA).expect_problem(401)
    open_api.call("POST", f"/v1/diners/{diner.id}/photos", PIZZA, other.token).expect_problem(403)


def test_without_a_model_the_route_says_how_to_install_one(sample_api):
    diner = sample_api.create_diner()
    assert "palate photo-model install" in upload_photo(diner).expect_problem(503)
    assert diner.get("/export")["photos"] == {"liked": [], "last_day": None, "sent": 0}


def test_a_lost_tower_is_the_operators_to_mend(open_api, colour_model, monkeypatch):
    monkeypatch.setattr("palate_vision.towers._loaded", {})
    diner = open_api.create_diner()
    open_api.app_context.files.delete(get_tower_path(colour_model.name))
    assert "palate photo-model install" in upload_photo(diner).expect_problem(503)
    install_photo_model(open_api.app_context, colour_model)
    assert upload_photo(diner).ok["food"]


@pytest.mark.filterwarnings("ignore:Image size")
def test_bad_files_are_refused_by_their_cause(open_api):
    diner = open_api.create_diner()
    for content, status, cause in (
        (b"", 422, "--data-binary"),
        (b'{"image": "AAAA"}', 422, "--data-binary"),
        (b"%PDF-1.7 \xff\xfe", 422, "not a readable"),
        (PIZZA[: len(PIZZA) // 2], 422, "cut short"),
        (PIZZA + bytes(4 << 20), 413, "4 MB"),
        (encode_image(Image.new("1", (10_000, 9_000)), "PNG"), 413, "megapixels"),
    ):
        assert cause in upload_photo(diner, content).expect_problem(status)
    assert "limit" in upload_photo(diner, query="limit=0").expect_problem(422)


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("RGBA", "PNG"), ("P", "GIF")])
def test_other_kinds_of_photo_read_the_same(open_api, mode, kind):
    content = encode_image(Image.new("RGB", (64, 48), "red").convert(mode), kind)
    assert upload_photo(open_api.create_diner(), content).ok["labels"][0] == "pizza"


@given(
    st.sampled_from(["", "multipart/form-data; boundary0*", 'Multipart/Form-Data; boundary="b"']),
    st.text(max_size=12),
    st.lists(st.sampled_from([b"--b", b"\r\n", b"--", b"\xff", b"filename*=x''%ff", DISPOSITION])),
)
def test_any_form_gives_a_file_or_a_clear_refusal(kind, oddity, pieces):
    body = b"".join(pieces)
    with suppress(InvalidInputError):
        assert extract_uploaded_file(body, kind + oddity) in body


def test_a_form_with_one_file_is_that_file(open_api):
    diner = open_api.create_diner()

    def post_form(**files):
        request = httpx.Request("POST", "http://127.0.0.1", data={"note": "x"}, files=files)
        headers = {**request.headers, "Authorization": f"Bearer {diner.token}"}
        return open_api.send("POST", f"/v1/diners/{diner.id}/photos", headers, request.read())

    assert post_form(photo=("né.png", PIZZA)).ok["id"] == upload_photo(diner).ok["id"]
    assert "?like=" in post_form(photo=("a.png", PIZZA), like=(None, "true")).expect_problem(422)
    assert "2 files" in post_form(a=("a.png", PIZZA), b=("b.png", PIZZA)).expect_problem(422)
