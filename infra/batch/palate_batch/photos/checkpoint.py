"""Locate the model's published weights, on the Hugging Face hub or in a directory."""

from collections.abc import Callable
from hashlib import file_digest
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, PositiveFloat, PositiveInt, ValidationError

from palate.common.errors import UnavailableError
from palate_vision.encoder import NO_MODEL_HINT, require_photos_extra

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
WEIGHTS_FILENAME = "model.safetensors"
TOKENIZER_FILENAME = "tokenizer.json"
# The revision's hash is pinned, so that its cached vectors are found without a request to the hub.
HUB_SHA256 = "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b"
_HUB_SIZES = {WEIGHTS_FILENAME: "1.5 GB", TOKENIZER_FILENAME: "34 MB"}


class TowerConfig(BaseModel):
    """Settings that the weights' shapes do not determine. The defaults are the hub model's."""

    num_hidden_layers: PositiveInt = 12
    num_attention_heads: PositiveInt = 12
    layer_norm_eps: PositiveFloat = 1e-6
    hidden_act: Literal["gelu_pytorch_tanh"] = "gelu_pytorch_tanh"


class CheckpointConfig(BaseModel):
    """The parts of a checkpoint's config.json that Palate reads."""

    vision_config: TowerConfig
    text_config: TowerConfig = TowerConfig()


def read_checkpoint_directory(directory: Path) -> tuple[CheckpointConfig, str]:
    """Return the configuration of the model in `directory`, and the SHA-256 of its weights."""
    try:
        config = CheckpointConfig.model_validate_json((directory / "config.json").read_bytes())
        with (directory / WEIGHTS_FILENAME).open("rb") as weights:
            return config, file_digest(weights, "sha256").hexdigest()
    except OSError as error:
        raise build_checkpoint_error(directory, f"{error.strerror}: {error.filename}") from error
    except ValidationError as error:
        raise build_checkpoint_error(
            directory, "config.json is not that of a SigLIP model"
        ) from error


def build_checkpoint_error(directory: Path, cause: str) -> UnavailableError:
    """Build the error for a directory that holds no usable checkpoint."""
    return UnavailableError(
        f"{directory} holds no usable photo model ({cause}). It needs config.json and "
        f"{WEIGHTS_FILENAME} "
        f"from {REPOSITORY}, and its {TOKENIZER_FILENAME} for labels and the food gate. "
        f"{NO_MODEL_HINT}"
    )


def fetch_hub_file(name: str, log_message: Callable[[str], None]) -> Path:
    """Return the path of a file in the hub client's cache, downloading it if necessary."""
    with require_photos_extra():
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(REPOSITORY, name, revision=REVISION)
    if isinstance(cached, str):
        return Path(cached)
    log_message(
        f"Downloading {name} of the photo model {REPOSITORY} from Hugging Face: "
        f"{_HUB_SIZES[name]}, once. {NO_MODEL_HINT}"
    )
    try:
        return Path(hf_hub_download(REPOSITORY, name, revision=REVISION))
    except Exception as error:  # The client's own errors, its HTTP library's, and a full disk.
        raise UnavailableError(
            f"The photo model {REPOSITORY} could not be downloaded. Try again when Hugging Face "
            f"can be reached, or put its config.json, {WEIGHTS_FILENAME} and {TOKENIZER_FILENAME} "
            "in a folder and "
            f"pass --photo-model FOLDER. {NO_MODEL_HINT} The hub client said: {error}"
        ) from error
