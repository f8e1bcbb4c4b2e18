"""Reads a network's output with rule90: which digits are in a picture, in which colours, and where.

A small network learns to turn a picture into the sum of one product for each object in it:
digit * colour * place. It needs PyTorch, and a folder with MNIST's two `t10k` files:

    python examples/network.py FOLDER
"""

from __future__ import annotations

import gzip
import sys
from pathlib import Path

import numpy as np
import rule90 as r9
import torch
from numpy.typing import NDArray
from torch import nn

DIM, SIDE, TRAINING_DIGITS = 1024, 14, 8000
COLORS = ["blue", "green", "cyan", "red", "magenta", "yellow", "white"]
PLACES = [
    f"{row} {column}"
    for row in ["top", "middle", "bottom"]
    for column in ["left", "centre", "right"]
]
BOOKS = [r9.Codebook.from_names(names, DIM) for names in [list("0123456789"), COLORS, PLACES]]
RNG = np.random.default_rng(0)


class Digits:
    """Some of MNIST's digits, at half their size."""

    def __init__(self, folder: Path, part: slice) -> None:
        images, labels = (
            np.frombuffer(
                gzip.decompress((folder / f"t10k-{name}-ubyte.gz").read_bytes()), np.uint8
            )
            for name in ["images-idx3", "labels-idx1"]
        )
        self.images = images[16:].reshape(-1, SIDE, 2, SIDE, 2)[part].mean((2, 4), "f4") / 255
        self.labels = labels[8:][part]

    def pictures(
        self, count: int, objects: int, noise: float
    ) -> tuple[torch.Tensor, NDArray[np.int64]]:
        """Pictures with noise in their pixels, and the digit, colour and place of each object."""
        chosen, colors = (
            RNG.integers(len(self.labels), size=(count, objects)),
            RNG.integers(7, size=(count, objects)),
        )
        places = RNG.random((count, 9)).argsort()[:, :objects]
        rgb = (colors[..., None] + 1) >> np.array([2, 1, 0]) & 1
        cells = noise * RNG.standard_normal((count, 9, 3, SIDE, SIDE), "f4")
        cells[np.arange(count)[:, None], places] += (
            rgb[..., None, None] * self.images[chosen][:, :, None]
        )
        pictures = (
            torch.from_numpy(cells).reshape(count, 3, 3, 3, SIDE, SIDE).permute(0, 3, 1, 4, 2, 5)
        )
        return pictures.reshape(count, 3, 3 * SIDE, 3 * SIDE), np.stack(
            [self.labels[chosen], colors, places], -1
        )


def trained(digits: Digits, steps: int = 1500) -> nn.Module:
    torch.manual_seed(0)
    network = nn.Sequential(
        *(nn.Conv2d(3, 256, SIDE, stride=SIDE), nn.ReLU(), nn.Conv2d(256, 128, 1), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(9 * 128, DIM)),
    )
    optimizer = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=steps)
    for step in range(steps):
        pictures, truth = digits.pictures(96, 1 + step % 6, noise=0.2)
        products = r9.bind(*(book[truth[..., at]] for at, book in enumerate(BOOKS)))
        target = torch.from_numpy(products.to_signs()).float().sum(1)
        optimizer.zero_grad()
        nn.functional.mse_loss(network(pictures), target).backward()
        optimizer.step()
        schedule.step()
    return network.requires_grad_(False)


def main(folder: Path) -> None:
    network = trained(Digits(folder, slice(TRAINING_DIGITS)))
    unseen, factorizer = Digits(folder, slice(TRAINING_DIGITS, None)), r9.Factorizer(BOOKS)

    pictures, truth = unseen.pictures(1000, 1, noise=0.2)
    answers = r9.factorize(network(pictures), factorizer)
    right = (answers.indices == truth[:, 0]).all(1)
    print(f"One object, such as {answers.names[0]}: {right.mean():.1%} right")
    best = factorizer.nearest(network(pictures), k=3).indices
    print(f"Among the best three products: {(best == truth).all(2).any(1).mean():.1%}")

    # A network's output always has faint terms too. Those under half a product are no objects.
    pictures, truth = unseen.pictures(300, 3, noise=0.2)
    scenes = r9.factorize_sum(network(pictures), factorizer, min_weight=0.5)
    counted = np.mean([len(scene.indices) == 3 for scene in scenes])
    print(f"Three objects, such as {scenes[0].names}: {counted:.1%} counted right")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
