"""An error that an argument would resolve names that argument, and no option of the command."""

import numpy as np
import pytest
import rule90 as r9

STRAY_TEXT = [[1], [2], ["three"]]


@pytest.mark.parametrize(
    ("call", "hint"),
    [
        (lambda: r9.Hypervector.from_array(np.ones(5)), 'coding="signs"'),
        (lambda: r9.Hypervector.from_array(np.uint8([255])), "from_packed"),
        (lambda: r9.Hypervector.from_packed([0x80], 3), 'bit_order="big"'),
        (lambda: r9.Hypervector.from_packed([0x01], 3, "big"), 'bit_order="little"'),
        (lambda: r9.TableClassifier().fit(STRAY_TEXT, [0, 1, 0]), "categorical="),
        (lambda: r9.LevelEncoder(0, 1).encode(2), "clip=True"),
    ],
)
def test_the_argument_is_named(call, hint):
    with pytest.raises(ValueError, match=hint) as caught:
        call()
    assert " --" not in str(caught.value)
