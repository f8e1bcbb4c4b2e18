"""Scenes of the example's nine shapes, beside greedy template matching with SciPy's FFT."""

from __future__ import annotations

import shutil
from itertools import product
from typing import Any

import numpy as np
import rule90 as r9
import scipy.fft
from harness import RNG, ROOT
from PIL import Image
from scene_peer import Matcher

from . import Call

SIZES = {"2 objects in 45 x 61 pixels": (2, 45, 61), "30 in 375 x 500": (30, 375, 500)}
COLORS = np.float32(list(product([0, 1], repeat=3))[1:])
CALLS = {
    "SceneModel": Call(
        "r9.SceneModel(templates, COLORS, size)",
        {"SciPy": "Matcher(stack, COLORS, size, scipy.fft)"},
    ),
    "axes": Call("model.axes", {"a fill": "np.full((3, model.dim), 1, np.complex64)"}),
    "encode": Call("model.encode(image)", {"SciPy": "scipy.fft.rfft2(planes)"}),
    "decompose": Call(
        "model.decompose(image)",
        {"SciPy": "matcher.decompose(image)"},
        "scene scene.png --templates templates",
    ),
    "render": Call("model.render(objects)", {"NumPy": "render(stack, objects, size)"}),
    "read_image": Call("r9.read_image('scene.png')", {"Pillow": "read('scene.png')"}),
    "read_templates": Call("r9.read_templates('templates')", {"Pillow": "list(map(read, files))"}),
}


def render(templates: Any, objects: list[tuple[int, ...]], size: tuple[int, int]) -> Any:
    image, side = np.zeros((*size, 3), np.float32), templates.shape[1]
    for template, color, x, y in objects:
        window = image[y : y + side, x : x + side]
        window += templates[template][..., None] * (COLORS[color] - window)
    return image


def read(path: str) -> Any:
    return np.asarray(Image.open(path), np.float32) / 255


def operands(count: int, height: int, width: int) -> dict[str, Any]:
    shutil.copytree(ROOT / "examples/scene/templates", "templates")
    (names, templates), size = r9.read_templates("templates"), (height, width)
    model, stack = r9.SceneModel(templates, COLORS, size), np.stack(templates)
    ends = len(templates), len(COLORS), width - stack.shape[2], height - stack.shape[1]
    objects = list(map(tuple, RNG.integers(ends, size=(count, 4)).tolist()))
    image = model.render(objects)
    assert np.allclose(image, render(stack, objects, size), atol=1e-6)
    Image.fromarray(np.uint8(255 * image + 0.5)).save("scene.png")
    model.save("model.r9")
    return {
        **{"templates": templates, "stack": stack, "size": size, "model": model, "image": image},
        **{"planes": image.transpose(2, 0, 1).copy(), "objects": objects},
        "matcher": Matcher(stack, COLORS, size, scipy.fft),
        "files": [f"templates/{name}.png" for name in names],
        **{"scipy": scipy, "Matcher": Matcher},
    }
