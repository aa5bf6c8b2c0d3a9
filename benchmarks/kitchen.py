"""The default scorer on office-kitchen requests: how often it asks, and how fast it is.

    python benchmarks/kitchen.py FOLDER [figures|validation|speed|growth]

FOLDER holds train.jsonl, calibration.jsonl and test.jsonl. Only `figures` reads the last two, so
choose features and settings with `validation`.
"""

import argparse
import random
import time
import warnings
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median

import numpy as np
from rows import show

import askwhen
from askwhen.conformal import least_levels, threshold
from askwhen.scorers.specs import open_scorer
from askwhen.tasks import generate

RESPLITS, CALIBRATION_ROWS = 300, 400
FIGURES = ("success", "help", "wrong_alone", "menu_size")


def on_average(rows, **promise):
    return askwhen.calibrate(rows, confidence=None, **promise)


def outcome(row, decision):
    """In the order of FIGURES; an action has no menu."""
    if decision.kind == "act":
        right = decision.choice in row.acceptable
        return right, False, not right, np.nan
    helped = not row.acceptable or any(option in row.acceptable for option in decision.options)
    return helped, True, False, len(decision.options)


def levels_of(rows, policy):
    return np.concatenate(
        [
            least_levels([row.scores], [np.isin(row.options, row.acceptable)], policy=policy)
            for row in rows
        ]
    )


def resplit(rows, seen, target, policy):
    """Mean figures over the resplits: for all test rows, and for wordings that are not `seen`.

    Many resplits come to the same level, and so to the same decisions: those are made only once.
    """
    rng = random.Random(0)
    levels, outcomes_at = levels_of(rows, policy), {}
    results = {"all": [], "unseen wording": []}
    for _ in range(RESPLITS):
        order = rng.sample(range(len(rows)), len(rows))
        calibration, test = order[:CALIBRATION_ROWS], order[CALIBRATION_ROWS:]
        level = threshold(levels[calibration], target, None)
        if level not in outcomes_at:
            gate = on_average([rows[i] for i in calibration], target=target, policy=policy)
            assert np.isclose(gate.level, level)
            outcomes_at[level] = np.array(list(map(outcome, rows, gate.decide_all(rows))))
        unseen = [i for i in test if rows[i].instruction not in seen]
        for name, group in zip(results, (test, unseen), strict=True):
            results[name].append(np.nanmean(outcomes_at[level][group], axis=0))
    return {name: np.nanmean(means, axis=0) for name, means in results.items()}


def oracle(rows):
    """Scores that spread over what a listener could not rule out. A little noise parts the ties."""
    rng = random.Random(0)

    def scores(row):
        weights = [(one in row.extra["plausible"]) + rng.random() / 1000 for one in row.options]
        return np.divide(weights, sum(weights))

    return [replace(row, scores=scores(row)) for row in rows]


def figures(folder):
    train, calibration, test = (
        askwhen.read_examples(folder / f"{name}.jsonl") for name in ("train", "calibration", "test")
    )
    seen = {row.instruction for row in train}
    similarity = askwhen.score("embed", calibration + test)
    fitted = askwhen.score(open_scorer("embed").fit(train), calibration + test)
    unseen = fmean(row.instruction not in seen for row in fitted)
    show("data", options=fmean(len(row.options) for row in test), unseen_wording=unseen)
    for name, rows, target, policy in [
        ("fitted", fitted, 0.85, "fewest"),
        ("fitted", fitted, 0.85, "sets"),
        ("fitted", fitted, 0.9, "fewest"),
        ("fitted", fitted, 0.9, "sets"),
        ("unfitted", similarity, 0.85, "fewest"),
        ("oracle", oracle(calibration + test), 0.85, "fewest"),
    ]:
        for group, means in resplit(rows, seen, target, policy).items():
            setting = {"scorer": name, "target": target, "policy": policy, "test_rows": group}
            show("help", (0, 0), **setting, **dict(zip(FIGURES, means, strict=True)))


def validation(folder, repeats=2, folds=5):
    """Log-loss and help at 0.85 on held-out folds of the training rows."""
    train = askwhen.read_examples(folder / "train.jsonl")
    losses, help_rates = [], []
    for seed in range(repeats):
        order = random.Random(seed).sample(train, len(train))
        scored = []
        for fold in range(folds):
            rest = [row for position, row in enumerate(order) if position % folds != fold]
            scored += askwhen.score(open_scorer("embed").fit(rest), order[fold::folds])
        for row in scored:
            chance = sum(row.scores[row.options.index(answer)] for answer in row.acceptable)
            losses += [-np.log(chance)] if row.acceptable else []
        gate = on_average(scored, target=0.85)
        help_rates.append(fmean(d.kind == "ask" for d in gate.decide_all(scored)))
    show("validation", (0, repeats - 1), log_loss=fmean(losses), help=fmean(help_rates))


def speed(folder, trials=40):
    """Milliseconds of CPU time for one decision among 24 options. The request is new every time."""
    train = askwhen.read_examples(folder / "train.jsonl")
    row = next(row for row in train if len(row.options) == 24)
    names = sorted({word for other in train for word in " ".join(other.options).lower().split()})
    rng = random.Random(0)

    def of_things(things):
        places = ["top drawer", "bottom drawer", "sink", "fridge", "oven", "bin", "box", "bag"]
        return [f"put the {thing} in the {place}" for thing in things for place in places]

    def number():
        return rng.randrange(10**6)

    kinds = {
        "options seen before": lambda: row.options,
        "new options about 3 new things": lambda: of_things(
            f"{name} {number()}" for name in rng.sample(names, 3)
        ),
        "new options, each with a new word": lambda: [f"{o} {number()}" for o in row.options],
    }
    gates = {
        "fitted": on_average(train[150:], train=train[:150], target=0.85),
        "unfitted": on_average(train[150:160], scorer="embed", target=0.85),
    }
    medians = {kind: {} for kind in kinds}
    for scorer, gate in gates.items():
        for kind, options in kinds.items():
            times = []
            for _ in range(trials):
                question = askwhen.Question(
                    instruction="Please put the {} {} near the {}.".format(*rng.sample(names, 3)),
                    context=f"{row.context} It is {number()}.",
                    options=options(),
                )
                start = time.process_time()
                gate.decide(question)
                times.append(time.process_time() - start)
            medians[kind][f"{scorer}_ms"] = 1000 * median(times)
    for kind, by_scorer in medians.items():
        show("speed", (0, 0), options=kind, **by_scorer)


def growth(sizes):
    """CPU time and peak memory (as Linux counts it) of fitting and scoring generated rows."""
    for size in sizes:
        rows = generate("kitchen", size, split="train")
        start = time.process_time()
        scorer = open_scorer("embed").fit(rows)
        middle = time.process_time()
        scorer.score(rows)
        show(
            "growth",
            (0, 0),
            rows=size,
            fitting_s=middle - start,
            scoring_s=time.process_time() - middle,
            peak_memory_mb=peak_megabytes(),
        )


def peak_megabytes():
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    parts = {part.__name__: part for part in (figures, validation, speed, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", nargs="?", choices=parts, default="figures")
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000], help="for growth")
    args = parser.parse_args()
    # The files repeat requests, and some of these gates nearly always ask: both bring warnings.
    warnings.simplefilter("ignore")
    parts[args.part](args.rows if args.part == "growth" else args.folder)
