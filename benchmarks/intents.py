"""The default scorer on a fixed list of options, against logistic regression and counting words.

    python benchmarks/intents.py FOLDER [figures|validation]

FOLDER holds options.txt, train.csv, calibration.csv, test.csv and out-of-scope.csv. `validation`
reads only the first two, so choose features and settings with it. Needs scikit-learn.
"""

import argparse
import csv
import re
import time
import warnings
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
from rows import show
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

import askwhen
from askwhen.models.encoder import Encoder
from askwhen.models.threads import one_blas_thread
from askwhen.scorers.specs import open_scorer

TARGETS = (0.9, 0.95)


def read(folder, name):
    options = (folder / "options.txt").read_text(encoding="utf-8").splitlines()
    with (folder / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return [
            askwhen.Example(
                instruction=row["instruction"],
                options=options,
                acceptable=[row["acceptable"]] if row.get("acceptable") in options else [],
            )
            for row in csv.DictReader(file)
        ]


def default_scorer(train):
    return open_scorer("embed").fit(train).score


def logistic_regression(train):
    encoder = Encoder()

    def vectors(rows):
        return encoder.encode([row.instruction for row in rows])

    answers = [row.options.index(row.acceptable[0]) for row in train]
    model = LogisticRegression(C=30, max_iter=1000).fit(vectors(train), answers)
    return lambda rows: model.predict_proba(vectors(rows))


def counting_words(_train):
    def shared(row):
        said = set(re.findall(r"\w+", row.instruction.lower()))
        return [len(said.intersection(option.lower().split())) for option in row.options]

    return lambda rows: softmax(3.0 * np.array([shared(row) for row in rows]), axis=1)


SCORERS = (default_scorer, logistic_regression, counting_words)


def scored(score, rows):
    return [replace(row, scores=scores) for row, scores in zip(rows, score(rows), strict=True)]


def accuracy(rows):
    return fmean(row.options[np.argmax(row.scores)] in row.acceptable for row in rows)


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def figures(folder):
    """Under the default promise. Each fit starts with no text encoded."""
    train, *others = (read(folder, n) for n in ("train", "calibration", "test", "out-of-scope"))
    _, encoding = timed(Encoder().encode, [row.instruction for row in train])
    for fit in SCORERS:
        score, seconds = timed(fit, train)
        calibration, test, outside = (scored(score, rows) for rows in others)
        for target in TARGETS:
            gate = askwhen.calibrate(calibration, target=target)
            result = askwhen.evaluate(gate, test)
            show(
                "test",
                scorer=fit.__name__.replace("_", " "),
                accuracy=accuracy(test),
                target=target,
                success=result.success,
                help=result.help_rate,
                out_of_scope_acted_on=fmean(one.kind == "act" for one in gate.decide_all(outside)),
                fitting_s=seconds,
                encoding_s=encoding,
            )


def validation(folder):
    """On held-out folds of the training rows."""
    train = read(folder, "train")
    folds = list(StratifiedKFold().split(train, [row.acceptable[0] for row in train]))
    for fit in SCORERS:
        rows = []
        for used, held in folds:
            rows += scored(fit([train[i] for i in used]), [train[i] for i in held])
        loss = -fmean(np.log(row.scores[row.options.index(row.acceptable[0])]) for row in rows)
        gate = askwhen.calibrate(rows, target=0.95)
        asked = fmean(decision.kind == "ask" for decision in gate.decide_all(rows))
        name = fit.__name__.replace("_", " ")
        show("validation", scorer=name, accuracy=accuracy(rows), log_loss=loss, help=asked)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (figures, validation)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", nargs="?", choices=parts, default="figures")
    args = parser.parse_args()
    # Counting words nearly always asks, which brings a warning.
    warnings.simplefilter("ignore")
    with one_blas_thread():
        parts[args.part](args.folder)
