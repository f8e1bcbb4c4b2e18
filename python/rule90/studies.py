"""Repeat the published experiments, and run sweeps of your own.

>>> from rule90 import studies
>>> result = studies.run("item-memory", trials=200, dims=[230])
>>> result.claims[0].held, len(result.table["accuracy"])
(True, 6)
"""

import json
import math
import operator
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, _nvrtc

__all__ = ["Claim", "Descent", "Job", "Result", "Sweep", "baseline", "names", "run"]

_Counts = int | Iterable[int] | None


@dataclass(frozen=True)
class Claim:
    """A statement, and whether it ``held``.

    ``value`` is the figure that decides, ``low`` and ``high`` are its 95% interval, and ``measure``
    says what it is. They are NaN where the trials are too few to tell.
    """

    claim: str
    held: bool
    value: float
    low: float
    high: float
    measure: str


@dataclass(frozen=True)
class Result:
    """What a study measured.

    ``table`` has a list for each column, as ``pandas.DataFrame`` takes it. A column ``x`` has its
    95% interval in ``x_low`` and ``x_high``. ``svg`` is the plot, which a notebook shows.
    """

    table: dict[str, list[Any]] = field(repr=False)
    claims: list[Claim]
    svg: str = field(repr=False)

    def _repr_svg_(self) -> str:
        return self.svg


@dataclass(frozen=True)
class Job:
    """Some trials of a study. Call it, in any process, for the numbers that they measure.

    They follow from ``spec`` alone, unless they are timings.
    """

    spec: str
    device: Literal["cpu", "cuda"] = "cpu"

    def __call__(self) -> list[float]:
        return _native.run_job(self.spec, self.device)


class Sweep:
    """A study with its settings and its results so far.

    What is not given takes the study's own values, which ``full`` puts at the paper's scale. A
    study refuses a setting that it has no use for.

    With ``out``, each finished job is added to ``NAME.jobs.jsonl`` in that folder, and a later
    sweep goes on from there. The table and the plot go to ``NAME.csv`` and ``NAME.svg``.
    """

    def __init__(
        self,
        name: str,
        *,
        out: str | os.PathLike[str] | None = None,
        full: bool = False,
        seed: int = 0,
        trials: int | None = None,
        dims: _Counts = None,
        sizes: _Counts = None,
        factors: _Counts = None,
        seed_bits: _Counts = None,
        methods: str | Iterable[str] | None = None,
        max_iterations: int | None = None,
        device: Literal["cpu", "cuda"] = "cpu",
    ) -> None:
        settings: dict[str, Any] = {"full": bool(full), "device": device}
        for key, one in {"seed": seed, "trials": trials, "max_iterations": max_iterations}.items():
            if one is not None:
                settings[key] = _count(key, one)
        lists = {"dims": dims, "sizes": sizes, "factors": factors, "seed_bits": seed_bits}
        for key, many in lists.items():
            settings[key] = [_count(key, each) for each in _listed(key, many)]
        settings["methods"] = _listed("methods", methods)
        self._native = _native.Sweep(name, json.dumps(settings), out)
        self._device = device

    def pending(self) -> list[Job]:
        """The jobs that can run now, in any order. A search asks for more once they are done."""
        return [Job(spec, self._device) for spec in self._native.pending()]

    def record(self, job: Job, values: Sequence[float]) -> None:
        """Keep what ``job()`` returned."""
        self._native.record(job.spec, values)

    def run(self, executor: Executor | None = None) -> Result:
        """Run the jobs that are left, on ``executor`` or else on rule90's own threads.

        After an error or Ctrl-C every finished job is kept, and another call goes on from there.
        """
        if executor is not None:
            while jobs := self.pending():
                self._distribute(jobs, executor)
        elif self._device == "cuda":
            _nvrtc.preload()
        table, claims, svg = self._native.run()
        return Result(json.loads(table), [_claim(claim) for claim in claims], svg)

    def _distribute(self, jobs: list[Job], executor: Executor) -> None:
        waiting = {}
        try:
            for job in jobs:
                waiting[executor.submit(job)] = job
            for future in as_completed(waiting):
                self.record(waiting[future], future.result())
                del waiting[future]
        finally:
            for future in [future for future in waiting if not future.cancel()]:
                if future.done() and not future.cancelled() and future.exception() is None:
                    self.record(waiting[future], future.result())


def run(name: str, *, executor: Executor | None = None, **settings: Any) -> Result:
    """Run the study ``name``, with the settings that :class:`Sweep` takes.

    For a Dask cluster, pass ``executor=client.get_executor()``.
    """
    return Sweep(name, **settings).run(executor)


def names() -> dict[str, str]:
    """The name of each study, and what it measures."""
    return dict(_native.list_studies())


@dataclass(frozen=True)
class Descent:
    """Where a baseline ended: for each factor, its best item and every item's coefficient."""

    indices: list[int]
    iterations: int
    coefficients: list[NDArray[np.float32]]


def baseline(
    method: Literal[
        "als", "ista", "fista", "projected_gradient", "multiplicative_weights", "map_seeking"
    ],
    query: _native.Hypervector | ArrayLike,
    books: Iterable[_native.Codebook | _native.Hypervector | ArrayLike],
    max_iterations: int = 10_000,
) -> Descent:
    """Factorize one query with an optimization method. Nothing vouches for the answer."""
    items = [book[:] if isinstance(book, _native.Codebook) else book for book in books]
    indices, iterations, coefficients = _native.run_baseline(method, query, items, max_iterations)
    return Descent(indices, iterations, [np.array(each, np.float32) for each in coefficients])


def _count(name: str, value: Any) -> int:
    try:
        count = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} takes integers, not {value!r}") from None
    if not 0 <= count < 2**64:
        raise ValueError(
            f"{name} {'must not be negative' if count < 0 else 'is too large'}: {count}"
        )
    return count


def _listed(name: str, values: Any) -> list[Any]:
    if values is None:
        return []
    listed = [values] if isinstance(values, str) or not np.iterable(values) else list(values)
    if not listed:
        raise ValueError(f"{name} is empty: leave it out for the study's own values")
    return listed


def _claim(text: str) -> Claim:
    fields: dict[str, Any] = {
        name: math.nan if value is None else value for name, value in json.loads(text).items()
    }
    return Claim(**fields)
