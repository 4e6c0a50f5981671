"""Time file-to-vector embedding: Palate's graph against the stock float32 export, same threads.

python benchmarks/photos.py DATASETS stock.onnx     (photos_stock.py writes that file)
"""

import sys
import time
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from palate_batch.photos.local_photos import find_photo_files
from palate_batch.photos.model import SiglipModel
from palate_vision.decode import decode_image
from palate_vision.encoder import ImageEncoder, create_inference_session

datasets, stock_graph = map(Path, sys.argv[1:])
reference = np.load(datasets / "siglip2-reference.npz")
ours, stock = (
    ImageEncoder(SiglipModel(None, print).graph_path),
    create_inference_session(stock_graph),
)


def embed_with_palate(content):
    return ours.encode(decode_image(content))


def embed_with_stock_model(content):
    image = (
        Image.open(BytesIO(content)).convert("RGB").resize((224, 224), Image.Resampling.BILINEAR)
    )
    pixels = np.asarray(image, np.float32).transpose(2, 0, 1)[None] / 127.5 - 1
    vector = stock.run(None, {"pixels": pixels})[0][0]
    return vector / np.linalg.norm(vector)


def upscale_photo(path):
    output = BytesIO()
    Image.open(path).convert("RGB").resize((4000, 3000)).save(output, "JPEG", quality=90)
    return output.getvalue()


def compare_encoders(name, contents):
    seconds, vectors = np.zeros((len(contents), 2)), []
    for row, content in zip(seconds, contents, strict=True):
        # Alternate the models, so that background load affects both equally.
        for column, embed in enumerate((embed_with_palate, embed_with_stock_model)):
            started = time.process_time()
            vectors.append(embed(content))
            row[column] = time.process_time() - started
    fast, slow = 1000 * np.median(seconds, axis=0)
    cosines = (np.array(vectors[::2]) * vectors[1::2]).sum(axis=1)
    print(
        f"{name}: {fast:.0f} ms against {slow:.0f}, {slow / fast:.2f}x; "
        f"cosine mean {cosines.mean():.4f}, lowest {cosines.min():.4f}"
    )


for embed in (embed_with_palate, embed_with_stock_model):
    found = [embed((datasets / photo).read_bytes()) for photo in reference["photo"]]
    cosines = (found * reference["photo_vector"]).sum(axis=1)
    print(
        f"{embed.__name__}: cosine to transformers {cosines.mean():.4f}, lowest {cosines.min():.4f}"
    )
food101 = find_photo_files(datasets / "food101/test")
compare_encoders("Food-101", [path.read_bytes() for path in food101[::20]])
compare_encoders(
    "Epicurious", [path.read_bytes() for path in find_photo_files(datasets / "epicurious")[::54]]
)
compare_encoders("12 megapixels", [upscale_photo(path) for path in food101[::100]])
