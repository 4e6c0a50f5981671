"""Run the text tower. Only batch jobs do; functions read its precomputed vectors."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from palate.common.arrays import Floats
from palate_batch.photos.checkpoint import TowerConfig
from palate_batch.photos.graph import build_text_graph
from palate_vision.encoder import create_inference_session


class TextEncoder:
    """A thread-safe text encoder."""

    def __init__(self, weights: Path, tokenizer: Path, config: TowerConfig) -> None:
        self._session = create_inference_session(build_text_graph(weights, config))
        self._sequence_length: int = self._session.get_inputs()[0].shape[0]
        weights_file: Any = safe_open(weights, "numpy")
        self._token_embeddings = weights_file.get_slice(
            "text_model.embeddings.token_embedding.weight"
        )
        try:
            self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        except Exception as error:  # The library raises nothing narrower.
            raise ValueError(f"{tokenizer.name}: {error}") from error

    def encode(self, text: str) -> Floats:
        """Return the unit-length embedding of `text`."""
        # The model was trained on lower case, padded with token 0 and with no mask.
        ids = [*self._tokenizer.encode(text.lower()).ids, *[0] * self._sequence_length][
            : self._sequence_length
        ]
        tokens = np.concatenate(
            [self._token_embeddings[token : token + 1] for token in ids], dtype=np.float32
        )
        vector: Floats = self._session.run(None, {"tokens": tokens})[0]
        return vector
