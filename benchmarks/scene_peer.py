"""The rival of the scene model: greedy template matching on the pixels, by FFT."""

from __future__ import annotations

from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

Found = list[tuple[int, int, int, int]]


class Matcher:
    """Scores every template in every colour at every place, subtracts the best, and repeats.

    It works in single precision, and transforms the templates and the image once.
    """

    def __init__(
        self,
        templates: NDArray[Any],
        colors: NDArray[Any],
        size: tuple[int, int],
        fft: ModuleType = np.fft,
    ) -> None:
        self.fft, self.size, self.colors = fft, size, colors.astype(np.float32)
        self.spectra = fft.rfft2(templates.astype(np.float32), s=size).astype(np.complex64)
        self.conjugates = self.spectra.conj()[:, None]
        self.costs = np.outer((templates**2).sum((1, 2)), (colors**2).sum(1)) / 2
        self.rows = -2j * np.pi * np.fft.fftfreq(size[0])[:, None]
        self.columns = -2j * np.pi * np.fft.rfftfreq(size[1])

    def decompose(self, image: NDArray[Any]) -> Found:
        left = self.fft.rfft2(image.astype(np.float32).transpose(2, 0, 1)).astype(np.complex64)
        found: Found = []
        while True:
            by_channel = self.fft.irfft2(left * self.conjugates, s=self.size)
            dots = self.colors @ by_channel.reshape(len(self.spectra), 3, -1)
            gains = dots.max(2) - self.costs
            template, color = np.unravel_index(gains.argmax(), gains.shape)
            if gains[template, color] <= 0:
                return found
            y, x = divmod(int(dots[template, color].argmax()), self.size[1])
            found.append((int(template), int(color), x, y))
            placed = self.spectra[template] * np.exp(self.rows * y) * np.exp(self.columns * x)
            left -= self.colors[color][:, None, None] * placed.astype(np.complex64)
