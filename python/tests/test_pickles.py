"""Pickles, which have to open under NumPy 1 and 2.

`RULE90_OTHER_PYTHON` names an interpreter that has rule90 beside the other version of NumPy.
"""

import copy
import io
import os
import pickle
import sys
from pathlib import Path
from typing import Any

import numpy as np
import rule90 as r9

PROTOCOLS = range(2, pickle.HIGHEST_PROTOCOL + 1)
FIXTURES = Path(__file__).parents[2] / "tests/fixtures"


def things() -> list[Any]:
    books = [r9.Codebook.from_names([f"{kind}{at}" for at in range(5)], 500) for kind in "ab"]
    products, memory = books[0][:2] ^ books[1][3], r9.SequenceMemory(books[0])
    memory.push([1, 2])
    phasors, scenes = r9.PhasorCodebook.random(3, 50, seed=1), r9.load(FIXTURES / "scene-model.r9")
    table = r9.TableClassifier(dim=np.int64(200), seed=1, categorical=np.array([1]))
    return [
        books[0].nearest(products, 2),
        books[0].within(products, 0),
        books[0].cleanup(products),
        r9.factorize(products, books, "resonator", trace=True),
        r9.factorize_sum(products.to_signs().sum(0), books),
        memory.last(2),
        phasors.nearest(phasors[:]),
        scenes.decompose(scenes.render([(1, 0, 4, 2)]), trace=True),
        r9.LevelEncoder(np.float32(0.5), np.float64(2), np.int64(70), seed=1),
        r9.TextClassifier(dim=200, seed=1).fit(["the cat", "der Hund"], ["en", "de"]),
        table.fit([[0, 1], [5, 2]], [7, 8]),
    ]


def assert_same(a: Any, b: Any) -> None:
    if isinstance(a, np.ndarray):
        assert a.dtype == b.dtype and np.array_equal(a, b) and b.flags.writeable
    elif isinstance(a, list):
        for pair in zip(a, b, strict=True):
            assert_same(*pair)
    elif isinstance(a, dict):
        assert_same([a[key] for key in a], [b[key] for key in a])
    elif hasattr(a, "__dict__"):
        assert_same({name: each for name, each in vars(a).items() if name[0] != "_"}, vars(b))
    else:
        assert a == b


class PublicNamesOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        assert not module.startswith("numpy."), f"{module}.{name}"
        return super().find_class(module, name)


def test_pickles_name_nothing_private_to_numpy():
    made = things()
    for protocol in PROTOCOLS:
        assert_same(made, PublicNamesOnly(io.BytesIO(pickle.dumps(made, protocol))).load())


def test_copies_hold_arrays():
    made = things()
    assert_same(made, [copy.copy(each) for each in made])
    assert_same(made, copy.deepcopy(made))


def test_pickles_go_both_ways_between_the_versions_of_numpy(tmp_path):
    import pytest
    from tools import run

    other = os.environ.get("RULE90_OTHER_PYTHON") or pytest.skip("RULE90_OTHER_PYTHON is not set")
    made, path = things(), tmp_path / "things"
    for protocol in PROTOCOLS:
        path.write_bytes(pickle.dumps(made, protocol))
        assert run(other, __file__, path, protocol).stdout[0] != np.__version__[0]
        assert_same(made, pickle.loads(path.read_bytes()))


if __name__ == "__main__":
    # The other interpreter checks the pickle, opens the released ones, and writes its own.
    file = Path(sys.argv[1])
    assert_same(things(), pickle.loads(file.read_bytes()))
    for fixture in FIXTURES.glob("*.pickle"):
        pickle.loads(fixture.read_bytes())
    file.write_bytes(pickle.dumps(things(), int(sys.argv[2])))
    print(np.__version__)
