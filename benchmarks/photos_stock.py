"""Export the image tower without optimisation, as the baseline for benchmarks/photos.py.

python benchmarks/photos_stock.py stock.onnx     (needs torch, transformers and onnx)
"""

import sys

import torch
from transformers import SiglipVisionModel


class PooledVisionTower(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.tower = SiglipVisionModel.from_pretrained(
            "google/siglip2-base-patch16-224", revision="75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
        )

    def forward(self, pixels):
        return self.tower(pixel_values=pixels).pooler_output


example = (torch.zeros(1, 3, 224, 224),)
torch.onnx.export(
    PooledVisionTower().eval(), example, sys.argv[1], input_names=["pixels"], dynamo=False
)
