"""SigLIP 2's towers as ONNX graphs, written from its published weights.

Both are transformers, the image tower with an attention-pooling head; see "SigLIP 2: Multilingual
Vision-Language Encoders with Improved Semantic Understanding, Localization, and Dense Features".
Any change to the vectors they give needs a new `GRAPH_VERSION` in model.py.
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper
from safetensors import safe_open

from palate_batch.photos.checkpoint import TowerConfig

Weights = NDArray[np.float32]
# A matrix product plus a bias, on the value of the given name.
LinearOp = Callable[[str, Weights, Weights], str]

_ONNXRUNTIME_DOMAIN = "com.microsoft"  # The domain of onnxruntime's own fused operators.


def build_image_graph(weights_file: Path, config: TowerConfig) -> bytes:
    """Build a graph from `pixels` (height, width, RGB bytes) to `vector` (unit length)."""
    with safe_open(weights_file, "numpy") as weights:
        return _TowerGraphBuilder(weights, "vision_model", config).build_image_tower()


def build_text_graph(weights_file: Path, config: TowerConfig) -> bytes:
    """Build a graph from `tokens` (embeddings, padded to full length) to `vector` (unit length).

    The embedding table is omitted: it is two thirds of the tower, and few of its rows are used.
    """
    with safe_open(weights_file, "numpy") as weights:
        return _TowerGraphBuilder(weights, "text_model", config).build_text_tower()


class _TowerGraphBuilder:
    """An ONNX graph builder. Each `_add_` method adds nodes and returns their output name."""

    def __init__(self, weights: Any, name: str, config: TowerConfig) -> None:
        self._weights = weights
        self._name = name
        self._config = config
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def build_image_tower(self) -> bytes:
        """Return the serialized graph of the image tower."""
        tokens, side = self._add_patch_embedding("pixels")
        pooled = self._add_attention_pooling(
            self._add_layer_norm(self._add_encoder_blocks(tokens), "post_layernorm"),
            self._add_int8_linear,
        )
        pixels = helper.make_tensor_value_info("pixels", TensorProto.UINT8, [side, side, 3])
        return self._serialize_graph(pixels, pooled)

    def build_text_tower(self) -> bytes:
        """Return the serialized graph of the text tower."""
        positions = self._load_tensor("embeddings.position_embedding.weight")
        tokens = self._add_encoder_blocks(self._add_node("Add", "tokens", positions[None]))
        last = self._add_layer_norm(
            self._add_node("Gather", tokens, np.array(-1), axis=1), "final_layer_norm"
        )
        graph_input = helper.make_tensor_value_info("tokens", TensorProto.FLOAT, positions.shape)
        return self._serialize_graph(
            graph_input, self._add_float_linear(last, *self._load_weight_and_bias("head"))
        )

    def _add_encoder_blocks(self, tokens: str) -> str:
        for layer in range(self._config.num_hidden_layers):
            # Rounding in the first block grows through all the others, so it stays in float32.
            linear_op = self._add_int8_linear if layer else self._add_float_linear
            tokens = self._add_encoder_block(tokens, f"encoder.layers.{layer}", linear_op)
        return tokens

    def _serialize_graph(self, graph_input: ValueInfoProto, pooled: str) -> bytes:
        flat = self._add_node("Reshape", pooled, np.array([-1]))
        self._nodes.append(helper.make_node("LpNormalization", [flat], ["vector"]))
        vector = helper.make_tensor_value_info("vector", TensorProto.FLOAT, [None])
        graph = helper.make_graph(self._nodes, self._name, [graph_input], [vector], self._constants)
        operators = [helper.make_opsetid("", 20), helper.make_opsetid(_ONNXRUNTIME_DOMAIN, 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=9)
        return bytes(model.SerializeToString())

    def _add_patch_embedding(self, pixels: str) -> tuple[str, int]:
        """Add one token per square patch; return the tokens and the image's side in pixels."""
        kernel, bias = self._load_weight_and_bias("embeddings.patch_embedding")
        positions = self._load_tensor("embeddings.position_embedding.weight")
        patch, patches_per_side = kernel.shape[-1], math.isqrt(len(positions))
        x = self._add_node(
            "Reshape", pixels, np.array([patches_per_side, patch, patches_per_side, patch, 3])
        )
        x = self._add_node("Transpose", x, perm=[0, 2, 4, 1, 3])
        x = self._add_node("Reshape", x, np.array([1, len(positions), -1]))
        x = self._add_node("Cast", x, to=TensorProto.FLOAT)
        x = self._add_node("Sub", self._add_node("Div", x, np.float32(127.5)), np.float32(1))
        x = self._add_float_linear(x, kernel.reshape(len(kernel), -1), bias)
        return self._add_node("Add", x, positions), patches_per_side * patch

    def _add_encoder_block(self, x: str, name: str, linear_op: LinearOp) -> str:
        normed = self._add_layer_norm(x, f"{name}.layer_norm1")
        qkv = [
            linear_op(normed, *self._load_weight_and_bias(f"{name}.self_attn.{part}_proj"))
            for part in "qkv"
        ]
        attended = linear_op(
            self._add_attention(*qkv), *self._load_weight_and_bias(f"{name}.self_attn.out_proj")
        )
        x = self._add_node("Add", x, attended)
        return self._add_mlp(x, f"{name}.layer_norm2", f"{name}.mlp", linear_op)

    def _add_attention_pooling(self, x: str, linear_op: LinearOp) -> str:
        """Add a pooling layer in which a learned query attends to all the tokens."""
        matrices = np.split(self._load_tensor("head.attention.in_proj_weight"), 3)
        biases = np.split(self._load_tensor("head.attention.in_proj_bias"), 3)
        query = self._add_constant(self._load_tensor("head.probe") @ matrices[0].T + biases[0])
        keys, values = (linear_op(x, matrices[part], biases[part]) for part in (1, 2))
        x = linear_op(
            self._add_attention(query, keys, values),
            *self._load_weight_and_bias("head.attention.out_proj"),
        )
        return self._add_mlp(x, "head.layernorm", "head.mlp", linear_op)

    def _add_attention(self, *qkv: str) -> str:
        heads = self._config.num_attention_heads
        return self._add_node(
            "MultiHeadAttention", *qkv, domain=_ONNXRUNTIME_DOMAIN, num_heads=heads
        )

    def _add_mlp(self, x: str, norm: str, mlp: str, linear_op: LinearOp) -> str:
        hidden = linear_op(self._add_layer_norm(x, norm), *self._load_weight_and_bias(f"{mlp}.fc1"))
        hidden = self._add_node("FastGelu", hidden, domain=_ONNXRUNTIME_DOMAIN)
        return self._add_node(
            "Add", x, linear_op(hidden, *self._load_weight_and_bias(f"{mlp}.fc2"))
        )

    def _add_layer_norm(self, x: str, name: str) -> str:
        epsilon = self._config.layer_norm_eps
        return self._add_node(
            "LayerNormalization", x, *self._load_weight_and_bias(name), epsilon=epsilon
        )

    def _add_float_linear(self, x: str, matrix: Weights, bias: Weights) -> str:
        return self._add_node("Add", self._add_node("MatMul", x, matrix.T), bias)

    def _add_int8_linear(self, x: str, matrix: Weights, bias: Weights) -> str:
        """Add an 8-bit linear layer, with a scale for each token and each output.

        A few tokens are far larger than the rest. onnxruntime gives all tokens one scale, which
        would round the rest to zero, so each is divided by its own peak first.
        """
        epsilon = np.float32(1e-12)
        # x86 processors without VNNI add neighbouring products in 16 bits, so neighbouring weights
        # must fit 8 bits together. onnxruntime's own remedy halves the speed on every x86.
        magnitudes = np.abs(np.hstack([matrix, matrix[:, ::2] + matrix[:, 1::2]]))
        scales = np.maximum(magnitudes.max(axis=1) / 127, epsilon)
        quantized = np.round(matrix.T / scales).astype(np.int8)
        peaks = self._add_node("ReduceMax", self._add_node("Abs", x), np.array([-1]))
        peaks = self._add_node("Max", peaks, epsilon)
        x = self._add_node("Div", x, peaks)
        zeros = np.zeros(len(scales), np.int8)
        x = self._add_node(
            "DynamicQuantizeMatMul", x, quantized, scales, zeros, domain=_ONNXRUNTIME_DOMAIN
        )
        return self._add_node("Add", self._add_node("Mul", x, peaks), bias)

    def _load_tensor(self, name: str) -> Weights:
        return np.asarray(self._weights.get_tensor(f"{self._name}.{name}"), np.float32)

    def _load_weight_and_bias(self, name: str) -> tuple[Weights, Weights]:
        return self._load_tensor(f"{name}.weight"), self._load_tensor(f"{name}.bias")

    def _add_node(
        self,
        operator: str,
        *inputs: str | NDArray[np.generic] | np.float32,
        domain: str = "",
        **attributes: float | list[int],
    ) -> str:
        names = [value if isinstance(value, str) else self._add_constant(value) for value in inputs]
        output = f"{operator}_{len(self._nodes)}"
        node = helper.make_node(operator, names, [output], domain=domain)
        node.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
        self._nodes.append(node)
        return output

    def _add_constant(self, value: NDArray[np.generic] | np.float32) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
