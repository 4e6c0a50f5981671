"""Tests for dish name labels, the multitask head and its metrics."""

import numpy as np
import pytest

from palate.common.arrays import normalize_rows
from palate.image_model.model import LabelClassifier, compute_head_vectors
from palate.storage.filesystem import LocalBlobStore
from palate_batch.evaluation.photos import compute_mean_average_precision
from palate_batch.photos import head
from palate_batch.photos.head import compute_multitask_loss, train_head
from palate_batch.photos.local_photos import embed_files_with_cache, find_photo_files
from palate_batch.photos.model import SiglipModel
from palate_batch.photos.zero_shot import build_food_gate
from palate_batch.progress import ignore_progress


@pytest.mark.parametrize("omega", [0, 0.3, 1])
def test_the_gradient_is_that_of_the_loss(omega, monkeypatch):
    # Use double precision, which the finite-difference check needs.
    monkeypatch.setattr(
        "palate.image_model.model.normalize_rows", lambda v: v / np.hypot.reduce(v, 1)[:, None]
    )
    random = np.random.default_rng(0)
    logits, step = random.normal(size=(2, 12, 4))
    classes = random.integers(4, size=12)
    above, below = (
        compute_multitask_loss(logits + h * step, classes, omega)[0] for h in (1e-5, -1e-5)
    )
    slope = compute_multitask_loss(logits, classes, omega)[1]
    assert (slope * step).sum() == pytest.approx((above - below) / 2e-5, rel=1e-4)


def test_the_contrastive_loss_is_equation_11():
    logits, classes = np.log([[0.6, 0.4], [0.9, 0.1], [0.5, 0.5]]), np.array([0, 0, 1])
    a, b, c = compute_head_vectors(logits)
    similar = np.linalg.norm(a - b) ** 2 / 2
    apart = np.mean([(head.MARGIN - np.linalg.norm(vector - c)) ** 2 / 2 for vector in (a, b)])
    assert compute_multitask_loss(logits, classes, 0)[0] == pytest.approx(
        (similar + 10 * apart) / 11, 1e-4
    )


@pytest.mark.parametrize("omega", [head.OMEGA, 1])
def test_a_head_learns_dishes_whose_names_mislead(omega):
    random = np.random.default_rng(0)
    classes = np.arange(240) % 6
    table = 3 * random.normal(size=(240, 3)) @ random.normal(size=(3, 24))
    photos = normalize_rows(
        random.normal(size=(6, 24))[classes] + random.normal(size=(240, 24)) / 2 + table
    )
    start = LabelClassifier.from_text_vectors(
        tuple("abcdef"), normalize_rows(random.normal(size=(6, 24)))
    )
    logits = train_head(start, photos[:120], classes[:120], omega).compute_logits(photos[120:])
    before = compute_mean_average_precision(photos[120:], classes[120:])
    assert (
        compute_mean_average_precision(compute_head_vectors(logits), classes[120:]) > before + 0.2
    )
    assert np.mean(logits.argmax(axis=1) == classes[120:]) > 0.9


def test_average_precision_leaves_out_the_query_and_counts_ties_against_it():
    angles = np.array([0, 0.1, 0.3, 1])
    vectors = np.c_[np.cos(angles), np.sin(angles)]
    # Each photo's only same-class match ranks second, third, second and second.
    assert compute_mean_average_precision(vectors, np.array([0, 1, 0, 1])) == pytest.approx(11 / 24)
    assert compute_mean_average_precision(np.ones((4, 1)), np.array([0, 0, 1, 1])) == pytest.approx(
        1 / 3
    )
    assert compute_mean_average_precision(vectors, np.arange(4)) is None


@pytest.mark.real
def test_the_text_tower_agrees_with_transformers(datasets):
    reference = np.load(datasets / "siglip2-reference.npz")
    vectors = SiglipModel(None, print).embed_texts(reference["text"].tolist())
    assert (vectors * reference["text_vector"]).sum(axis=1).min() > 0.999


@pytest.mark.real
def test_the_gate_parts_real_food_from_the_rest(datasets, tmp_path):
    model = SiglipModel(None, print)
    gate = build_food_gate(model, LocalBlobStore(tmp_path), ignore_progress)
    food, other = (
        gate.is_food(
            np.stack(list(embed_files_with_cache(find_photo_files(datasets / name), model)))
        )
        for name in ("liking", "nonfood")
    )
    assert food.all()
    assert other.mean() < 0.02
