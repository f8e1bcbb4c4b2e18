"""Encoders and classifiers, on made-up data. Real data is for `text.py` and `tables.py`."""

from __future__ import annotations

from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
import rule90 as r9
from harness import RNG
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from . import DIM, Call

SIZES = {
    "60 rows of 5 columns, or lines, with 3 labels": (60, 5, 3),
    "5,000 rows of 45 columns, or lines, with 17 labels": (5000, 45, 17),
}
LOOK_UP = {"NumPy, from 256 vectors": "levels[(values * 255).astype(int)]"}
CALLS = {
    "LevelEncoder": Call("level.encode(values)", LOOK_UP),
    "ThermometerEncoder": Call("thermometer.encode(values)", LOOK_UP),
    "CircularEncoder": Call("circular.encode(values)", LOOK_UP),
    "ProjectionEncoder": Call(
        "projection.encode(rows)", {"NumPy": "np.packbits(rows.astype('f4') @ patterns < 0, 1)"}
    ),
    "TableClassifier.fit": Call(
        "r9.TableClassifier(dim=DIM).fit(rows, labels)",
        {"`SVC`": "SVC().fit(rows, labels)"},
        "table train rows.csv --label label --holdout 0 --dim {DIM} -o out.r9",
    ),
    "TableClassifier.partial_fit": Call(
        "copy(table).partial_fit(rows, labels)",
        {"`SVC`, afresh": "SVC().fit(rows, labels)"},
        "table train rows.csv --label label --holdout 0 --resume table.r9 -o out.r9",
    ),
    "TableClassifier.predict": Call(
        "table.predict(rows)", {"`SVC`": "svm.predict(rows)"}, "table predict table.r9 rows.csv"
    ),
    "TableClassifier.shrink": Call(
        "table.shrink('one_bit')",
        {"NumPy": "np.packbits(weights + RNG.random(weights.shape, 'f4') < 0, 1)"},
        "table shrink table.r9 -o out.r9",
    ),
    "TextClassifier.fit": Call(
        "r9.TextClassifier(dim=DIM).fit(lines, labels)",
        {"naive Bayes": "naive_bayes().fit(lines, labels)"},
        "text train corpus --dim {DIM} -o out.r9",
    ),
    "TextClassifier.partial_fit": Call(
        "copy(text).partial_fit(lines, labels)",
        {"naive Bayes, afresh": "naive_bayes().fit(lines, labels)"},
        "text train corpus --resume text.r9 -o out.r9",
    ),
    "TextClassifier.predict": Call(
        "text.predict(lines)",
        {"naive Bayes": "bayes.predict(lines)"},
        "text predict text.r9 lines.txt",
    ),
    "TextClassifier.shrink": Call(
        "text.shrink('one_bit')",
        {"NumPy": "np.packbits(weights < 0, 1)"},
        "text shrink text.r9 --keep one_bit -o out.r9",
    ),
}


def naive_bayes() -> Any:
    ngrams = HashingVectorizer(
        analyzer="char", ngram_range=(4, 4), n_features=1 << 16, alternate_sign=False
    )
    return make_pipeline(ngrams, MultinomialNB())


def operands(count: int, columns: int, classes: int) -> dict[str, Any]:
    """Each label is a normal cloud of rows, and a language of 50 words."""
    labels = np.arange(count) % classes
    rows = RNG.normal(size=(count, columns)) + 0.6 * RNG.normal(size=(classes, columns))[labels]
    words = RNG.integers(97, 123, (classes, 50, 5), np.uint8).view("S5")[..., 0].astype(str)
    lines = [" ".join(RNG.choice(words[label], 20)) for label in labels]
    table = r9.TableClassifier(dim=DIM).fit(rows, labels)
    text = r9.TextClassifier(dim=DIM).fit(lines, labels)

    header = ",".join([*(f"x{at}" for at in range(columns)), "label"])
    np.savetxt("rows.csv", np.column_stack([rows, labels]), "%.6g", ",", header=header, comments="")
    Path("lines.txt").write_text("\n".join(lines))
    Path("corpus").mkdir()
    for label in range(classes):
        Path(f"corpus/{label}.txt").write_text("\n".join(lines[label::classes]))
    table.save("table.r9")
    text.save("text.r9")
    return {
        **{"rows": rows, "labels": labels, "lines": lines, "values": RNG.random(count)},
        **{"table": table, "text": text, "svm": SVC().fit(rows, labels), "copy": copy},
        "bayes": naive_bayes().fit(lines, labels),
        **{"level": r9.LevelEncoder(0, 1, DIM), "circular": r9.CircularEncoder(1, DIM)},
        "thermometer": r9.ThermometerEncoder(0, 1, DIM),
        "projection": r9.ProjectionEncoder(columns, DIM),
        "levels": r9.Hypervector.random(256, DIM).to_packed(),
        "patterns": RNG.standard_normal((columns, DIM), np.float32),
        "weights": RNG.standard_normal((classes, DIM), np.float32),
    }
