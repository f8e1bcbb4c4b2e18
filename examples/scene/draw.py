"""Draws the templates and the scenes beside this file. It needs NumPy and Pillow."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

HERE = Path(__file__).parent
SIDE, SAMPLES = 19, 8
HEIGHT, WIDTH = 64, 80
# The shape, its colour, and the column and row of its top left corner.
OBJECTS = [
    ("star", (1, 1, 0), 5, 4),
    ("ring", (0, 1, 1), 31, 9),
    ("arrow", (1, 0, 1), 40, 17),
    ("heart", (1, 0, 0), 9, 38),
    ("moon", (1, 1, 1), 58, 3),
    ("triangle", (0, 1, 0), 53, 41),
]
# The same, then the angle and the scale.
TURNED = [
    ("arrow", (1, 0, 1), 7, 7, 35, 1.4),
    ("heart", (1, 0, 0), 34, 5, -140, 1.0),
    ("star", (1, 1, 0), 57, 5, 20, 0.8),
    ("moon", (1, 1, 1), 4, 39, 110, 1.1),
    ("cross", (0, 1, 1), 28, 33, -25, 0.75),
    ("triangle", (0, 1, 0), 51, 33, 45, 1.5),
]


def shapes() -> dict[str, NDArray[np.float64]]:
    """Each shape's ink, smoothed by sampling every pixel many times."""
    steps = np.linspace(-1.15, 1.15, SIDE * SAMPLES)
    x, y = np.meshgrid(steps, -steps)
    radius = np.hypot(x, y)
    from_point = np.abs((np.arctan2(x, y) + np.pi / 5) % (2 * np.pi / 5) - np.pi / 5)
    masks = {
        "arrow": ((abs(y) < 0.25) & (abs(x + 0.4) < 0.6)) | ((x > 0.1) & (abs(y) < 1 - x)),
        "cross": (np.minimum(abs(x), abs(y)) < 0.25) & (np.maximum(abs(x), abs(y)) < 1),
        "diamond": abs(x) + abs(y) < 1,
        "frame": abs(np.maximum(abs(x), abs(y)) - 0.75) < 0.15,
        "heart": x**2 + (1.25 * y + 0.25 - 0.8 * np.sqrt(abs(x))) ** 2 < 0.9,
        "moon": (radius < 1) & (np.hypot(x - 0.5, y - 0.2) > 0.8),
        "ring": abs(radius - 0.8) < 0.2,
        "star": radius * np.sin(from_point + np.pi / 9) < 0.36,
        "triangle": (y > -0.8) & (abs(x) < (0.95 - y) * 0.57),
    }
    blocks = (SIDE, SAMPLES, SIDE, SAMPLES)
    return {name: mask.reshape(blocks).mean((1, 3)) for name, mask in masks.items()}


def posed(
    ink: NDArray[np.float64], left: int, top: int, angle: float, scale: float
) -> NDArray[np.float64]:
    """The scene's pixels for a shape that is turned and scaled about the centre of its box."""
    cos, sin, half = np.cos(np.radians(angle)), np.sin(np.radians(angle)), SIDE / 2
    back = np.array([[cos, -sin], [sin, cos]]) / scale
    matrix = np.column_stack([back, half - back @ [left + half, top + half]]).ravel().tolist()
    picture = Image.fromarray(ink.astype(np.float32))
    drawn = picture.transform(
        (WIDTH, HEIGHT), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
    )
    return np.asarray(drawn, np.float64)


def write(path: Path, values: NDArray[np.float64]) -> None:
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(np.round(255 * values.clip(0, 1)).astype(np.uint8)).save(path, optimize=True)


if __name__ == "__main__":
    inks, scene = shapes(), np.zeros((HEIGHT, WIDTH, 3))
    for name, ink in inks.items():
        write(HERE / "templates" / f"{name}.png", ink)
    for name, color, left, top in OBJECTS:
        patch = scene[top : top + SIDE, left : left + SIDE]
        patch += inks[name][..., None] * (color - patch)
    write(HERE / "scene.png", scene + np.random.default_rng(0).normal(0, 0.1, scene.shape))

    scene = np.zeros((HEIGHT, WIDTH, 3))
    for name, color, left, top, angle, scale in TURNED:
        scene += posed(inks[name], left, top, angle, scale)[..., None] * (color - scene)
    write(HERE / "turned.png", scene + np.random.default_rng(1).normal(0, 0.1, scene.shape))
