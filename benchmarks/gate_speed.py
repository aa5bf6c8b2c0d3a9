"""The gate's speed beside MAPIE and crepes, its latency, and its growth with the rows.

pip install mapie crepes && python benchmarks/gate_speed.py

Times are this process's CPU time. The short ones are the median of several runs.
"""

import csv
import json
import tempfile
import time
import tracemalloc
import warnings
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np
from crepes import ConformalClassifier
from crepes.extras import hinge
from mapie.classification import SplitConformalClassifier
from rows import show
from sklearn.base import BaseEstimator, ClassifierMixin

import askwhen
from askwhen.conformal import least_levels, threshold
from askwhen.gate.overlap import row_digest
from askwhen.gate.sample import fair_sample

RNG = np.random.default_rng(0)
SEEDS = (0, 0)


def seconds(job, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return np.median(times)


def peak_mb(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return round(peak / 1e6)


def draw(count, options):
    scores = RNG.dirichlet([0.3] * options, size=count)
    labels = (scores.cumsum(axis=1) < RNG.random((count, 1))).sum(axis=1)
    return scores, labels.clip(max=options - 1)


def examples(count, options):
    names = [f"option {number}" for number in range(options)]
    return [
        askwhen.Example(instruction="go", options=names, scores=scores, acceptable=[names[label]])
        for scores, label in zip(*draw(count, options), strict=True)
    ]


class Given(ClassifierMixin, BaseEstimator):
    """Hands MAPIE the scores as they are."""

    def fit(self, scores, labels):
        self.classes_ = np.arange(scores.shape[1])
        return self

    def predict_proba(self, scores):
        return scores

    def predict(self, scores):
        return scores.argmax(axis=1)


def against_peers(count=1_000_000, options=10):
    scores, labels = draw(count, options)
    classes = np.arange(options)

    def ours(policy):
        return threshold(least_levels(scores, labels[:, None] == classes, policy=policy), 0.9)

    def mapie():
        peer = SplitConformalClassifier(Given().fit(scores, labels), 0.9, prefit=True)
        peer.conformalize(scores, labels).predict_set(scores[:1])

    def crepes():
        ConformalClassifier().fit(hinge(scores, classes, labels))

    times = {f"askwhen, `{name}`": seconds(partial(ours, name)) for name in ("sets", "fewest")}
    peers = {
        f"MAPIE {version('mapie')}": seconds(mapie),
        f"crepes {version('crepes')}": seconds(crepes),
    }
    for name, taken in (times | peers).items():
        ratio = taken / min(peers.values())
        show("peers", SEEDS, library=name, seconds=taken, against_the_faster_peer=ratio)


def latency():
    rows = examples(1000, 24)
    gate = askwhen.calibrate(rows, target=0.7)
    each = seconds(lambda: [gate.decide(row) for row in rows], repeats=7) / len(rows)
    show("decision", SEEDS, options=24, microseconds_for_one_decision=each * 1e6)


def growth(count):
    """From a file of rows with 10 options to a saved gate, beside merely parsing the file."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rows.jsonl")
        askwhen.write_examples(examples(count, 10), file)

        def parse():
            with file.open() as lines:
                for line in lines:
                    json.loads(line)

        def read():
            rows = fair_sample(askwhen.read_examples(file), given_scores=True)
            return sorted(map(row_digest, rows))

        def save():
            askwhen.calibrate(askwhen.read_examples(file)).save(Path(folder, "gate"))

        # Every size is timed over equally long, so that all meet the machine's slow spells.
        turns = [[seconds(job, 1) for job in (parse, read, save)] for _ in range(300_000 // count)]
        parsing, reading, saving = np.mean(turns, axis=0)
        show(
            "growth",
            SEEDS,
            rows=count,
            seconds=saving,
            against_json_loads=saving / parsing,
            reading_against_json_loads=reading / parsing,
            peak_memory_mb=peak_mb(save),
        )


def hostile_cells():
    """Reading or refusing a CSV with one awkward cell."""
    options = "|".join(f"option {number}" for number in range(10_000))
    cells = {
        "scores with 4,000,000 spaces": ("a|b", "scores", "1" + " " * 4_000_000 + "2"),
        "4 MB of scores": ("a|b", "scores", "1|" * 2_000_000),
        "4 MB of unclosed quotes": ("a|b", "acceptable", '["' + '\\"' * 2_000_000 + "]"),
        "4 MB of a Python list": ("a|b", "acceptable", "[" + "(1,)," * 800_000 + "]"),
        "4 MB of Python facts": ("a|b", "facts", "{" + "'a':True," * 450_000 + "}"),
        "100,000 facts": ("a|b", "facts", "|".join(f"f{number}" for number in range(100_000))),
        "10,000 answers in capitals": (options, "acceptable", options.upper()),
    }
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "row.csv")

        def read():
            with suppress(askwhen.InputError):
                askwhen.read_examples(file)

        for name, (listed, column, cell) in cells.items():
            with file.open("w", newline="") as table:
                csv.writer(table).writerows(
                    [("instruction", "options", column), ("go", listed, cell)]
                )
            show("cells", cell=name, seconds=seconds(read, 1), peak_memory_mb=peak_mb(read))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    against_peers()
    latency()
    growth(10_000)
    growth(100_000)
    hostile_cells()
