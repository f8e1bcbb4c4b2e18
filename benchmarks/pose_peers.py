"""The rivals of a scene model with poses: exhaustive matching, and OpenCV's blobs and moments."""

from __future__ import annotations

from itertools import product
from typing import Any, NamedTuple

import cv2
import numpy as np
import scipy.fft
from numpy.typing import NDArray

Array = NDArray[Any]


class Posed(NamedTuple):
    """An object. ``x`` and ``y`` are the corner of its box before that is turned and scaled."""

    template: int
    color: int
    x: float
    y: float
    angle: float
    scale: float


def warp(ink: Array, center: Any, angle: float, scale: float, side: int) -> Array:
    """Turns and scales about a point, which goes to the middle of a square."""
    matrix = cv2.getRotationMatrix2D(tuple(map(float, center)), angle, scale)
    matrix[:, 2] += (side - 1) / 2 - np.asarray(center)
    return cv2.warpAffine(ink, matrix, (side, side))


class Exhaustive:
    """Matches every template at 36 angles and 7 scales at every place, from a bank made in advance.

    To be quick, it makes one pass over the brightest channel, however many objects there are.
    """

    def __init__(self, templates: Array, colors: Array, side: int, scales: Any) -> None:
        self.colors, self.side, self.box = colors, side, templates.shape[1]
        self.reach = 2 * int(0.55 * self.box * scales[1])
        self.poses = list(
            product(range(len(templates)), np.geomspace(*scales, 7), range(0, 360, 10))
        )
        inks, middle = templates.astype(np.float32), [(self.box - 1) / 2] * 2
        self.bank = np.array([warp(inks[t], middle, a, s, self.reach) for t, s, a in self.poses])
        self.costs = (self.bank**2).sum((1, 2)) / 2
        self.spectra = scipy.fft.rfft2(self.bank, (side, side)).conj()

    def dots(self, image: Array) -> Any:
        """The dot product with each pose at each place, a few poses at a time."""
        spectrum = scipy.fft.rfft2(image)
        for start in range(0, len(self.bank), 6):
            products = self.spectra[start : start + 6] * spectrum
            yield from scipy.fft.irfft2(products, image.shape, overwrite_x=True)

    def decompose(self, image: Array) -> list[Posed]:
        left, found, places = image.astype(np.float32), [], []
        peaks = [(each.flat[at := each.argmax()], at) for each in self.dots(left.max(2))]
        gains = np.array([dot for dot, _ in peaks]) - self.costs
        for pose in np.argsort(-gains)[: (gains > 0).sum()]:
            y, x = divmod(int(peaks[pose][1]), self.side)
            if any(abs(x - a) + abs(y - b) < self.box / 3 for a, b in places):
                continue
            pixels = np.ix_(*((at + np.arange(self.reach)) % self.side for at in (y, x)))
            seen = np.tensordot(self.bank[pose], left[pixels], 2)
            by_color = self.colors @ seen - self.costs[pose] * (self.colors**2).sum(1)
            if by_color.max() > 0:
                template, scale, angle = self.poses[pose]
                color, margin = int(by_color.argmax()), (self.reach - self.box) / 2
                found.append(Posed(template, color, x + margin, y + margin, angle, scale))
                places.append((x, y))
                left[pixels] -= self.bank[pose][..., None] * self.colors[color]
                if np.square(np.maximum(left - 0.4, 0)).sum() < 0.1 * self.costs.min():
                    break
        return found


class MatchTemplate(Exhaustive):
    """The same, by OpenCV's correlation."""

    def dots(self, image: Array) -> Any:
        wrapped = np.pad(image, (0, self.reach - 1), "wrap")
        return (cv2.matchTemplate(wrapped, ink, cv2.TM_CCORR) for ink in self.bank)


class Blobs:
    """Cuts out each blob of one colour, takes its place and size from its moments, and matches it
    with every template at 72 angles. It needs objects that do not touch, on black."""

    SIDE, SPREAD, ANGLES = 24, 5.5, range(0, 360, 5)

    def __init__(self, templates: Array, colors: Array) -> None:
        inks, self.box = templates.astype(np.float32), templates.shape[1]
        self.directions = (colors / np.linalg.norm(colors, axis=1)[:, None]).astype(np.float32)
        self.moments = [self.measure(ink) for ink in inks]
        self.least_area = 0.25 * inks.sum((1, 2)).min()
        self.bank = np.array(
            [
                self.standard(ink, *moments, angle)
                for ink, moments in zip(inks, self.moments, strict=True)
                for angle in self.ANGLES
            ]
        )

    @staticmethod
    def measure(ink: Array) -> tuple[Array, float]:
        # OpenCV takes two columns for a list of points.
        sums = cv2.moments(np.pad(ink, (0, 1)) if ink.shape[1] == 2 else ink)
        centroid = np.array([sums["m10"], sums["m01"]]) / sums["m00"]
        return centroid, ((sums["mu20"] + sums["mu02"]) / sums["m00"]) ** 0.5

    def standard(self, ink: Array, centroid: Array, spread: float, angle: float = 0) -> Array:
        warped = warp(ink, centroid, angle, self.SPREAD / spread, self.SIDE)
        pixels: Array = cv2.GaussianBlur(warped, (3, 3), 0).ravel()
        return pixels / np.linalg.norm(pixels)

    def decompose(self, image: Array) -> list[Posed]:
        pixels, found = image.astype(np.float32), []
        smooth = cv2.GaussianBlur(pixels, (3, 3), 0).reshape(-1, 3)
        inked = np.flatnonzero(np.maximum.reduce(list(smooth.T)) > 0.2)
        hues = (smooth[inked] @ self.directions.T).argmax(1)
        for color in np.flatnonzero(np.bincount(hues) >= self.least_area).tolist():
            mask = np.zeros(pixels.shape[:2], np.uint8)
            mask.flat[inked[hues == color]] = 1
            _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask)
            for label, (x, y, width, height, area) in enumerate(boxes.tolist()[1:], 1):
                if area >= self.least_area:
                    box = np.s_[y : y + height, x : x + width]
                    ink = (pixels[box] @ self.directions[color]).clip(1e-3) * (labels[box] == label)
                    found.append(self.read(ink, color, np.array([x, y])))
        return found

    def read(self, ink: Array, color: int, corner: Array) -> Posed:
        centroid, spread = self.measure(ink)
        best = int((self.bank @ self.standard(ink, centroid, spread)).argmax())
        template, step = divmod(best, len(self.ANGLES))
        (own_centroid, own_spread), middle = self.moments[template], (self.box - 1) / 2
        angle, scale = self.ANGLES[step], spread / own_spread
        turn = cv2.getRotationMatrix2D((0, 0), angle, scale)[:, :2]
        x, y = corner + centroid + turn @ (middle - own_centroid) - middle
        return Posed(template, color, x, y, angle, scale)
