"""Tables beside torchhd's OnlineHD and logistic regression, on one thread.

rule90 gets the rows as they are, and the peers get them standardized and one-hot encoded. Times are
for training and prediction together. Arguments pick data sets.
"""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

os.environ["TQDM_DISABLE"] = "1"

import numpy as np
import pandas as pd
import rule90 as r9
import torch
import torchhd
from corpora import table
from harness import duration, heading, once, ratio, row
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

DIM = 10_000
#: The defaults were chosen on the first five. The others were picked before any was tried.
SETS = "wine breast_cancer digits ctg mnist sonar ionosphere vehicle vowel crx german segment"


def standardized(train: Any, test: Any) -> tuple[Any, Any]:
    train, test = pd.DataFrame(train), pd.DataFrame(test)
    hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    numbers = make_column_selector(dtype_include="number")
    names = [str(name) for name in train.columns]
    scaler = make_column_transformer((StandardScaler(), numbers), remainder=hot)
    scaler.fit(train.set_axis(names, axis=1))
    return tuple(
        scaler.transform(each.set_axis(names, axis=1)).astype(np.float32) for each in (train, test)
    )


def by_online_hd(train: Any, labels: Any, test: Any, epochs: int, encode_once: bool) -> Any:
    """With ``encode_once``, the updates of ``fit`` without its encoding in every epoch."""
    # Rows of length about one, as OnlineHD's authors have them, are what its encoder needs.
    scale = np.sqrt((train**2).sum(axis=1).mean())
    rows, queries = torch.tensor(train / scale), torch.tensor(test / scale)
    model = torchhd.classifiers.OnlineHD(rows.shape[1], DIM, int(labels.max()) + 1, epochs=epochs)
    order = torch.randperm(len(rows))
    batches = list(
        zip(
            rows[order].split(32),
            torch.tensor(labels, dtype=torch.long)[order].split(32),
            strict=True,
        )
    )
    if encode_once:
        batches = [(model.encoder(samples), targets) for samples, targets in batches]
        for vectors, targets in batches * epochs:
            model.model.add_online(vectors, targets, lr=model.lr)
    else:
        model.fit(batches)
    return model.predict(queries).numpy()


def by_regression(train: Any, labels: Any, test: Any) -> Any:
    return LogisticRegression(max_iter=1000).fit(train, labels).predict(test)


def by_rule90(train: Any, labels: Any, test: Any, keep: Any = "training") -> Any:
    return r9.TableClassifier().fit(train, labels).shrink(keep).predict(test)


def compare(name: str) -> None:
    rows, labels = table(name)
    pick = getattr(rows, "iloc", rows)
    mine: dict[str, Callable[..., Any]] = {
        "ours": by_rule90,
        "bit": partial(by_rule90, keep="one_bit"),
    }
    theirs: dict[str, Callable[..., Any]] = {
        "online": partial(by_online_hd, epochs=120, encode_once=True),
        "brief": partial(by_online_hd, epochs=20, encode_once=True),
        "regression": by_regression,
    }
    right, times = ({each: [] for each in mine | theirs} for _ in range(2))
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(rows, labels))
    for train, test in folds[: 1 if len(labels) > 5000 else 5]:
        raw = pick[train], pick[test]
        scaled = standardized(*raw)
        for runner, run in (mine | theirs).items():
            known, unknown = raw if runner in mine else scaled
            seconds, predicted = once(partial(run, known, labels[train], unknown))
            right[runner].extend(predicted == labels[test])
            times[runner].append(seconds)
    time = {runner: float(np.median(seconds)) for runner, seconds in times.items()}
    share = {runner: f"{np.mean(each):.1%}" for runner, each in right.items()}
    peers = (
        f"{share[each]}, {duration(time[each])} ({ratio(time[each], time['ours'])})"
        for each in theirs
    )
    row(
        name,
        "{:,} x {}".format(*rows.shape),
        f"{share['ours']}, {duration(time['ours'])}",
        share["bit"],
        *peers,
    )


if __name__ == "__main__":
    # OnlineHD warns of its own prototypes, which start at zero.
    warnings.filterwarnings("ignore", "The norm of a vector is nearly zero")
    r9.set_threads(1)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    peers = "OnlineHD, 120 epochs", "OnlineHD, 20 epochs", "Logistic regression"
    heading(f"Five folds, {r9.simd_level()}", "Data", "Size", "rule90", "One bit", *peers)
    with threadpool_limits(1), torch.inference_mode():
        for name in sys.argv[1:] or SETS.split():
            compare(name)
