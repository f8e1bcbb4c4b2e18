"""The peers' exact searches on packed bits, each on one thread with its set-up done."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import faiss
import numkong
import numpy as np
import usearch.index
from numpy.typing import NDArray

Packed = NDArray[np.uint8]


def searches(items: Packed) -> Callable[..., dict[str, Callable[[], Any]]]:
    """Index ``items``. The result takes queries and k, and gives each peer's search for them.

    A search returns each query's k-th nearest item.
    """
    faiss.omp_set_num_threads(1)
    flat = faiss.IndexBinaryFlat(8 * items.shape[1])
    flat.add(items)
    panels = numkong.hammings_pack(items, dtype="uint1")

    def for_queries(queries: Packed, k: int = 1) -> dict[str, Callable[[], Any]]:
        out = numkong.zeros((len(queries), len(items)), dtype="uint32")
        distances = np.asarray(out)

        def kth(table: Any) -> Any:
            return table.argmin(axis=1) if k == 1 else table.argpartition(k - 1, axis=1)[:, k - 1]

        def by_panels() -> Any:
            numkong.hammings_packed(queries, panels, out=out)
            return kth(distances)

        def by_rows() -> Any:
            # Passing `out` makes this call over ten times slower.
            found = numkong.cdist(queries, items, metric="hamming", dtype="uint1")
            return kth(np.asarray(found))

        def by_usearch() -> Any:
            metric = usearch.index.MetricKind.Hamming
            found = usearch.index.search(
                items, queries, k, metric, exact=True, threads=1, dtype="b1"
            )
            return found.keys.reshape(-1, k)[:, -1]

        peers = {
            "FAISS": lambda: flat.search(queries, k)[1][:, -1],
            "NumKong packed": by_panels,
            "USearch": by_usearch,
        }
        # Row by row, NumKong reads the whole table again for every query.
        return peers | {"NumKong": by_rows} if len(queries) == 1 else peers

    return for_queries
