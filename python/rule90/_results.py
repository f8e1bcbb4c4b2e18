"""What searches return.

Shapes are for a batch of ``n`` queries. One query drops that axis, and several batch axes take its
place.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ._pickling import Portable

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


# The results of searches are not frozen: freezing takes longer than a small search.
@dataclass(eq=False)
class Matches(Portable):
    """Items near each query, the nearest first."""

    indices: NDArray[np.int64]
    """The items, ``(n, k)``."""
    distances: NDArray[np.int64]
    """Their Hamming distances from the queries, or from the signs of real values, ``(n, k)``."""
    names: list[Any] | None
    """Their names in the same shape, if the codebook has names."""
    _cosines: Any = field(default=None, repr=False)
    """The similarities, or for bits the dimension: a small search has no time to work them out."""

    @property
    def similarities(self) -> Any:
        """Their cosines with the queries, ``(n, k)``."""
        is_dim = isinstance(self._cosines, int)
        return 1 - 2 * self.distances / self._cosines if is_dim else self._cosines


@dataclass(eq=False)
class Cleanup(Portable):
    """The item that each query is a noisy copy of. Each field has shape ``(n,)``."""

    found: Any
    """Whether there is one. About one such verdict in a million is false."""
    ambiguous: Any
    """Whether another item was seen to fit as well."""
    indices: Any
    """The best candidate seen. Only ``found`` vouches for it."""
    distances: Any
    """Its distance from the query: in bits, or else one minus the cosine."""
    names: Any
    """Its name, or ``None`` where nothing was found or the codebook has no names."""


@dataclass(eq=False)
class Factorization(Portable):
    """The items that each query was bound from. Fields have shape ``(n,)`` unless they say."""

    found: Any
    """Whether the query is a noisy copy of their product. About one in a million is false."""
    ambiguous: Any
    """Whether another answer was seen to fit as well."""
    indices: NDArray[np.int64]
    """The best candidate seen, ``(n, F)``. Only ``found`` vouches for it."""
    distances: Any
    """The distance from the query to its product: in bits, or else one minus the cosine."""
    iterations: Any
    """The resonator iterations that were spent."""
    names: Any
    """A list of ``F`` names, or ``None`` where nothing was found or no codebook has names."""
    method: Any
    """What found the answer, or else what was tried last."""
    reason: Any
    """Why nothing was found, or ``None``."""
    trace: Any
    """If asked for: for each codebook, the similarities from -1 to 1, ``(iterations, size)``."""


@dataclass(eq=False)
class Decomposition(Factorization):
    """The ``n`` products that were found in a sum, the heaviest first."""

    weights: NDArray[np.float64]
    """How many times each is in the sum, by least squares."""
    complete: bool
    """Whether they account for the whole sum: they add up to it, or to its signs or phases."""
    residual: float
    """The share of the sum's energy that they do not explain."""
    stop_reason: str = ""
    """Why the search stopped."""


@dataclass(frozen=True)
class Plan:
    """A seed length for a codebook, and what it saves."""

    seed_bits: int
    """The recommended length."""
    shortest_seed_bits: int
    """The shortest prime length that is sound, for tight hardware."""
    rows: int
    """Rows of the automaton in a vector."""
    seeded_bytes: int
    """Bytes of the seeds in memory."""
    stored_bytes: int
    """Bytes of the packed vectors."""


@dataclass(frozen=True, eq=False)
class Recalled(Portable):
    """Past symbols of a sequence memory. Each field has shape ``(n,)``."""

    indices: Any
    """The likeliest symbols."""
    scores: Any
    """Their scores, in standard deviations."""
    confidence: Any
    """The chance that each is right, if all symbols are equally common."""
    names: Any
    """Their names, if the codebook has names."""


@dataclass(frozen=True)
class MemoryPlan:
    """The size of a sequence memory, and how well it recalls."""

    dim: int
    """The dimension of its codebook."""
    clip: int
    """The clip that needs the fewest cells."""
    accuracy: float
    """The predicted accuracy for the oldest symbol. Newer ones do better."""
    state_bytes: int
    """Bytes that the cells take."""


@dataclass(frozen=True)
class FoundPath:
    """Where a leaf is in a tree."""

    found: bool
    """Whether a path was found."""
    path: str | None
    """The turns from the root, such as ``"LRR"``."""
    reason: str | None
    """Why none was found."""
    ambiguous: bool = False
    """Whether the leaf is at several paths, or the vector fits two readings."""


@dataclass(frozen=True, eq=False)
class CosineMatches(Portable):
    """Items similar to each query, the most similar first, in any model but bits."""

    indices: NDArray[np.int64]
    """The items, ``(n, k)``."""
    similarities: NDArray[np.float32]
    """Their cosine similarities, ``(n, k)``."""
    names: list[Any] | None
    """Their names in the same shape, if the codebook has names."""

    @property
    def distances(self) -> Any:
        """One minus the similarities."""
        return 1 - self.similarities


PhasorMatches = CosineMatches


@dataclass(frozen=True, eq=False)
class Decoded(Portable):
    """The number or the point that each vector stands for. Each field has shape ``(n,)``."""

    values: Any
    """The best candidate seen; for points ``(n, axes)``. Only ``found`` vouches for it."""
    found: Any
    """Whether the vector is a noisy copy of that value's."""
    similarities: Any
    """The cosine between the two."""


@dataclass(frozen=True)
class SceneObject(Portable):
    """An object that was found in a scene."""

    template: int
    """The index of its template."""
    color: int
    """The index of its colour."""
    x: int
    """The column of the template's top left corner, before it is turned and scaled about its
    centre. Scenes wrap around at their edges."""
    y: int
    """The row of that corner."""
    score: float
    """How much of it is there: 1 for a whole copy, and less for a faint, hidden or odd one."""
    trace: dict[str, NDArray[np.float32]] | None = field(repr=False, compare=False)
    """If asked for: for each attribute, the similarities, ``(iterations, items)``."""
    angle: float = 0.0
    """Degrees, anticlockwise as seen: of the equivalent angles, the nearest to zero."""
    scale: float = 1.0
    """Its size over its template's."""
    offset: tuple[float, float] = field(default=(0.0, 0.0), repr=False)
    """What rounding took from ``x`` and ``y``. Only a model with poses looks between pixels."""
    found: bool = True
    """Whether it fits closely. If not, it is only the nearest of the templates to what is there."""


class Scene(list[SceneObject]):
    """The objects of a scene, from left to right."""

    def __init__(
        self, objects: list[SceneObject], background: tuple[float, float, float], residual: float
    ) -> None:
        super().__init__(objects)
        self.background = background
        """The colour behind the objects."""
        self.residual = residual
        """The share of the scene's energy, apart from the background, that they do not explain."""
