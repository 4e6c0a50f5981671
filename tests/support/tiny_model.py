"""Provides a SigLIP image tower with small random weights, so that tests need no download."""

import json

import numpy as np
from PIL import Image
from safetensors.numpy import load_file, save_file

WIDTH, HIDDEN, LAYERS, HEADS, PATCH, SIDE = 32, 64, 2, 4, 8, 32
# The colour of the solid image that the model with a text tower matches to each label.
LOOKS = {"pizza": "red", "salad": "lime", "soup": "yellow", "logo": "blue"}


def write_tiny_model(directory, seed=0):
    """Write config.json and model.safetensors in the hub's format, and return the directory."""
    rng = np.random.default_rng(seed)
    weights = {}

    def add_layer(name, *shape, joint="."):
        fan_in = np.prod(shape[1:])
        is_norm = len(shape) == 1
        weights[f"{name}{joint}weight"] = (
            rng.normal(1, 0.2, shape) if is_norm else rng.normal(0, fan_in**-0.5, shape)
        )
        weights[f"{name}{joint}bias"] = rng.normal(0, 0.1, shape[0])

    def add_mlp(name):
        add_layer(f"{name}.fc1", HIDDEN, WIDTH)
        add_layer(f"{name}.fc2", WIDTH, HIDDEN)

    add_layer("embeddings.patch_embedding", WIDTH, 3, PATCH, PATCH)
    patches = (SIDE // PATCH) ** 2
    weights["embeddings.position_embedding.weight"] = rng.normal(0, 0.3, (patches, WIDTH))
    for block in (f"encoder.layers.{index}" for index in range(LAYERS)):
        add_layer(f"{block}.layer_norm1", WIDTH)
        add_layer(f"{block}.layer_norm2", WIDTH)
        for part in ("q", "k", "v", "out"):
            add_layer(f"{block}.self_attn.{part}_proj", WIDTH, WIDTH)
        add_mlp(f"{block}.mlp")
    add_layer("post_layernorm", WIDTH)
    weights["head.probe"] = rng.normal(0, 1, (1, 1, WIDTH))
    add_layer("head.attention.in_proj", 3 * WIDTH, WIDTH, joint="_")
    add_layer("head.attention.out_proj", WIDTH, WIDTH)
    add_layer("head.layernorm", WIDTH)
    add_mlp("head.mlp")

    directory.mkdir(parents=True, exist_ok=True)
    config = {"num_hidden_layers": LAYERS, "num_attention_heads": HEADS}
    (directory / "config.json").write_text(json.dumps({"vision_config": config}))
    tensors = {f"vision_model.{name}": value.astype(np.float32) for name, value in weights.items()}
    save_file(tensors, directory / "model.safetensors")
    return directory


def write_colour_model(directory):
    """Write the tiny model, a tokenizer and a text tower that maps `LOOKS` labels to colours."""
    from palate_batch.photos.checkpoint import TowerConfig
    from palate_batch.photos.graph import build_image_graph
    from palate_vision.encoder import create_inference_session

    weights_file = write_tiny_model(directory) / "model.safetensors"
    config = json.loads((directory / "config.json").read_text())
    tower = create_inference_session(
        build_image_graph(weights_file, TowerConfig(**config["vision_config"]))
    )
    meanings = {"<pad>": np.zeros(WIDTH)}
    for word, colour in LOOKS.items():
        pixels = np.asarray(Image.new("RGB", (SIDE, SIDE), colour))
        meanings[word] = tower.run(None, {"pixels": pixels})[0]
    meanings["words"] = meanings["logo"]

    # Attention averages the tokens. Each is a vector and its negation, so layer norm only rescales.
    wide, length = 2 * WIDTH, 16
    same, nothing = np.eye(wide), np.zeros((wide, wide))
    layers = {
        "encoder.layers.0.layer_norm1": np.ones(wide),
        "encoder.layers.0.self_attn.q_proj": nothing,
        "encoder.layers.0.self_attn.k_proj": nothing,
        "encoder.layers.0.self_attn.v_proj": same,
        "encoder.layers.0.self_attn.out_proj": same,
        "encoder.layers.0.layer_norm2": np.ones(wide),
        "encoder.layers.0.mlp.fc1": nothing,
        "encoder.layers.0.mlp.fc2": nothing,
        "final_layer_norm": np.ones(wide),
        "head": same[:WIDTH],
    }
    text = {
        "embeddings.position_embedding.weight": np.zeros((length, wide)),
        "embeddings.token_embedding.weight": np.array([[*v, *-v] for v in meanings.values()]),
    }
    for name, weight in layers.items():
        text |= {f"{name}.weight": weight, f"{name}.bias": np.zeros(len(weight))}
    # The embedding of all other texts.
    text["head.bias"] = -1e-3 * sum(meanings[word] for word in LOOKS)
    tensors = {f"text_model.{name}": value.astype(np.float32) for name, value in text.items()}
    save_file(load_file(weights_file) | tensors, weights_file)
    config["text_config"] = {"num_hidden_layers": 1, "num_attention_heads": 1}
    (directory / "config.json").write_text(json.dumps(config))
    vocabulary = {word: token for token, word in enumerate(meanings)}
    tokenizer = {
        "version": "1.0",
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "<pad>"},
    }
    (directory / "tokenizer.json").write_text(json.dumps(tokenizer))
    return directory
