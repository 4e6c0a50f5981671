"""Time a photo upload and the map via `palate serve`. DATA must hold a catalog and the model.

python -m benchmarks.photos_serving DATA PHOTO
"""

import sys
import time
from io import BytesIO
from pathlib import Path
from statistics import median

import httpx
from PIL import Image

from palate.bootstrap import create_local_context
from palate.models.liked_photos import MAX_LIKED_PHOTOS
from palate.services.dish_lookup import get_dishes
from palate_batch.catalog.tsne import compute_map_points
from tests.support.api import HttpApi
from tests.support.server import run_server

data, photo = map(Path, sys.argv[1:])
small, large = photo.read_bytes(), BytesIO()
Image.open(photo).convert("RGB").resize((4000, 3000)).save(large, "JPEG", quality=98)


def print_median_latency(name, call, times=15):
    seconds = []
    for turn in range(times):
        started = time.perf_counter()
        call(turn)
        seconds.append(time.perf_counter() - started)
    print(f"{name}: {1000 * median(seconds):.1f} ms")


dishes = get_dishes(create_local_context(data))
print_median_latency(
    f"map of {len(dishes):,} dishes", lambda _: compute_map_points(dishes.vectors), times=1
)
with run_server("serve", "--data", data) as address, httpx.Client(base_url=address) as client:
    diner = HttpApi(client).create_diner(allergens=["peanut"])

    def upload_photo(content, query=""):
        return diner.call("POST", f"/photos{query}", content)

    print_median_latency("first photo", lambda _: upload_photo(small).ok, times=1)
    print_median_latency(f"photo of {len(small):,} bytes", lambda _: upload_photo(small).ok)
    print_median_latency(
        f"photo of {large.tell():,} bytes", lambda _: upload_photo(large.getvalue()).ok
    )
    print_median_latency("not a photo", lambda _: upload_photo(bytes(1000)).expect_problem(422))
    print_median_latency("5 MB", lambda _: upload_photo(bytes(5_000_000)).expect_problem(413))
    print_median_latency("recommendations", lambda _: diner.get("/recommendations"))
    print_median_latency(
        "like", lambda turn: upload_photo(small + bytes(turn), "?like=true").ok, MAX_LIKED_PHOTOS
    )
    print_median_latency(
        f"recommendations with {MAX_LIKED_PHOTOS} likes", lambda _: diner.get("/recommendations")
    )
