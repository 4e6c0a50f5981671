import json
import shutil
import subprocess
import sys

import huggingface_hub.constants
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from palate.common.errors import UnavailableError
from palate_batch.photos import checkpoint
from palate_batch.photos.model import SiglipModel
from palate_vision.decode import decode_image
from tests.photos.images import generate_image
from tests.support.tiny_model import HEADS, LAYERS, PATCH, SIDE, WIDTH, write_tiny_model


def run_reference_tower(directory, image):
    """Run the published architecture in numpy, with no rounding."""
    stored = load_file(directory / "model.safetensors")
    w = {name.removeprefix("vision_model."): value for name, value in stored.items()}

    def apply_linear(x, name):
        return x @ w[f"{name}.weight"].reshape(-1, x.shape[-1]).T + w[f"{name}.bias"]

    def apply_layer_norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-6)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    def apply_attention(*qkv):
        q, k, v = (x.reshape(len(x), HEADS, -1).swapaxes(0, 1) for x in qkv)
        scores = np.exp(q @ k.mT / np.sqrt(WIDTH / HEADS))
        return np.hstack(scores / scores.sum(2, keepdims=True) @ v)

    def apply_mlp(x, name):
        x = apply_linear(x, f"{name}.fc1")
        x = x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
        return apply_linear(x, f"{name}.fc2")

    planes = np.asarray(image).transpose(2, 0, 1) / 127.5 - 1
    starts = range(0, SIDE, PATCH)
    x = np.array([planes[:, r : r + PATCH, c : c + PATCH].ravel() for r in starts for c in starts])
    x = apply_linear(x, "embeddings.patch_embedding") + w["embeddings.position_embedding.weight"]
    for block in (f"encoder.layers.{index}" for index in range(LAYERS)):
        qkv = (
            apply_linear(apply_layer_norm(x, f"{block}.layer_norm1"), f"{block}.self_attn.{p}_proj")
            for p in "qkv"
        )
        x = x + apply_linear(apply_attention(*qkv), f"{block}.self_attn.out_proj")
        x = x + apply_mlp(apply_layer_norm(x, f"{block}.layer_norm2"), f"{block}.mlp")
    x = np.vstack([w["head.probe"][0], apply_layer_norm(x, "post_layernorm")])
    q, k, v = np.hsplit(
        x @ w["head.attention.in_proj_weight"].T + w["head.attention.in_proj_bias"], 3
    )
    x = apply_linear(apply_attention(q[:1], k[1:], v[1:]), "head.attention.out_proj")
    x = x + apply_mlp(apply_layer_norm(x, "head.layernorm"), "head.mlp")
    return x[0] / np.linalg.norm(x)


@pytest.fixture
def empty_hub_cache(tmp_path, cache, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)


@pytest.mark.parametrize("seed", range(3))
def test_the_graph_computes_the_published_architecture(tiny, seed):
    image = generate_image(seed, (SIDE, SIDE))
    vector = SiglipModel(tiny, print).encoder.encode(image)
    assert vector.dtype == np.float32
    assert vector == pytest.approx(run_reference_tower(tiny, image), abs=0.015)
    assert np.linalg.norm(vector) == pytest.approx(1)


@pytest.mark.real
def test_the_hub_model_agrees_with_transformers(datasets):
    reference = np.load(datasets / "siglip2-reference.npz")
    encoder = SiglipModel(None, print).encoder
    for photo, expected in zip(reference["photo"], reference["photo_vector"], strict=True):
        assert encoder.encode(decode_image((datasets / photo).read_bytes())) @ expected >= 0.99


@pytest.mark.real
def test_a_copy_of_the_hub_model_in_a_folder_has_the_same_name():
    config = huggingface_hub.hf_hub_download(
        checkpoint.REPOSITORY, "config.json", revision=checkpoint.REVISION
    )
    directory = checkpoint.fetch_hub_file(checkpoint.WEIGHTS_FILENAME, print).parent
    assert directory.joinpath("config.json").samefile(config)
    assert SiglipModel(directory, print).name == SiglipModel(None, print).name


def test_the_name_follows_the_weights_and_not_their_place(tiny, tmp_path):
    copy = shutil.copytree(tiny, tmp_path / "copy")
    other = write_tiny_model(tmp_path / "other", seed=1)
    names = [SiglipModel(directory, print).name for directory in (tiny, copy, other, None)]
    assert names[0] == names[1]
    assert len(set(names)) == 3


def test_the_graph_is_built_once(tiny, cache):
    messages = []
    first, second = (
        SiglipModel(tiny, messages.append).encoder.encode(generate_image()) for _ in range(2)
    )
    assert (first == second).all()
    assert len(messages) == len(list(cache.rglob("*.onnx"))) == 1


def test_an_unreachable_hub_names_the_size_and_the_ways_out(empty_hub_cache):
    messages = []
    with pytest.raises(UnavailableError, match=r"--photo-model FOLDER.*--no-photo-model"):
        _ = SiglipModel(None, messages.append).encoder
    assert "1.5 GB" in messages[0]


def with_config(**settings):
    return lambda directory: (directory / "config.json").write_text(json.dumps(settings))


@pytest.mark.parametrize(
    "spoil",
    [
        shutil.rmtree,
        lambda directory: (directory / "model.safetensors").unlink(),
        lambda directory: (directory / "model.safetensors").write_text("version https://git-lfs"),
        lambda directory: save_file({"other": np.zeros(1)}, directory / "model.safetensors"),
        with_config(model_type="bert"),
        with_config(vision_config={"hidden_act": "quick_gelu"}),
        with_config(vision_config={"num_hidden_layers": LAYERS + 1}),
    ],
)
def test_a_folder_without_the_model_says_what_it_needs(tiny, spoil):
    spoil(tiny)
    with pytest.raises(UnavailableError, match=r"needs config\.json and model\.safetensors"):
        _ = SiglipModel(tiny, print).encoder


def test_a_damaged_graph_names_the_file_to_delete(tiny, cache):
    _ = SiglipModel(tiny, print).encoder
    (graph,) = cache.rglob("*.onnx")
    graph.write_bytes(graph.read_bytes()[:1000])
    with pytest.raises(UnavailableError, match=f"(?s){graph.name}.*Delete"):
        _ = SiglipModel(tiny, print).encoder


def test_an_unwritable_cache_names_the_setting(tiny, cache):
    cache.write_text("a file where the folder should be")
    with pytest.raises(UnavailableError, match="PALATE_CACHE_DIR"):
        _ = SiglipModel(tiny, print).encoder


WITHOUT_THE_EXTRA = """
import sys
from pathlib import Path
sys.modules.update(dict.fromkeys(["onnx", "onnxruntime", "huggingface_hub", "safetensors"]))
from palate.storage.filesystem import LocalBlobStore
from palate_batch.photos.model import SiglipModel
from palate_batch.photos.prepare import prepare_photos
for model in None, SiglipModel(None, print):
    print(*prepare_photos([Path("photo.png").read_bytes], LocalBlobStore(Path("files")), model))
"""


def test_without_the_photos_extra_only_the_model_is_refused(tmp_path, cache):
    generate_image().save(tmp_path / "photo.png")
    run = subprocess.run(
        [sys.executable, "-c", WITHOUT_THE_EXTRA], cwd=tmp_path, capture_output=True, text=True
    )
    assert "vector=None" in run.stdout
    refusal = run.stderr.splitlines()[-1]
    for words in ("Unavailable", "make install", "`photos` extra", "--no-photo-model"):
        assert words in refusal
