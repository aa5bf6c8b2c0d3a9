"""How many questions looking again saves, on photos of traffic lights that are often hidden.

    python benchmarks/traffic_lights.py FOLDER

FOLDER holds a folder of photos for each colour.
"""

import argparse
import warnings
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from rows import show

import askwhen
from askwhen.conformal import perception_scores
from askwhen.scorers import open_scorer

VIEWS = 3
TRAINING_PHOTOS, CALIBRATION_PHOTOS = 400, 500
TARGET, PAPERS_THRESHOLD = 0.99, 0.7
PROMISES = {"95% confidence": 0.95, "on average": None}
FIGURES = ("success", "wrong_alone", "questions", "views")
PHOTO_SEED, RESPLIT_SEED = 0, 1


def with_views(row, rng):
    """Each view, with probability one half, lies behind a band of a random colour."""
    photo = Image.open(row.views[0].image).convert("RGB")
    views = []
    for _ in range(VIEWS):
        pixels = np.array(photo)
        if rng.random() < 0.5:
            height = round(rng.uniform(0.6, 1.0) * len(pixels))
            top = rng.integers(len(pixels) - height + 1)
            pixels[top : top + height] = rng.integers(256, size=3)
        views.append(askwhen.View(image=pixels))
    return replace(row, views=views)


def split_photos(folder):
    """The training photos, and those that are held out."""
    rng = np.random.default_rng(PHOTO_SEED)
    rows = [with_views(row, rng) for row in askwhen.read_examples(folder)]
    rows = [rows[position] for position in rng.permutation(len(rows))]
    return rows[:TRAINING_PHOTOS], rows[TRAINING_PHOTOS:]


def scored(training, others):
    """Fit a head on some of the photos, and return the others with their views' scores."""
    scorer = open_scorer("vision").fit(training)
    return [
        replace(row, views=[askwhen.View(scores=view.scores) for view in row.views])
        for row in askwhen.score(scorer, others)
    ]


def with_gate(calibration, test, confidence):
    gate = askwhen.calibrate(calibration, target=TARGET, confidence=confidence)
    result = askwhen.evaluate(gate, test)
    return result.success, result.wrong_alone, result.help_rate, result.views


def with_papers_score(calibration, test, threshold):
    """Act at the first view that reaches the threshold. After the last, ask with every label."""
    known, truth = as_arrays(calibration)
    probabilities, answers = as_arrays(test)
    of_truth = known[np.arange(len(known)), :, truth].ravel()
    trusted = perception_scores(probabilities, of_truth) >= threshold
    acts, first = trusted.any(axis=1), trusted.argmax(axis=1)
    wrong = acts & (probabilities[np.arange(len(test)), first].argmax(axis=1) != answers)
    return 1 - wrong.mean(), wrong.mean(), 1 - acts.mean(), np.where(acts, first + 1, VIEWS).mean()


def as_arrays(rows):
    scores = [[view.scores for view in row.views] for row in rows]
    return np.array(scores), np.array([row.options.index(row.acceptable[0]) for row in rows])


def compare(rows, resplits):
    """Each method's success, wrong alone, questions and views, in each resplit."""
    rng = np.random.default_rng(RESPLIT_SEED)
    first_views = [replace(row, views=row.views[:1]) for row in rows]
    results = defaultdict(list)
    for _ in range(resplits):
        parts = np.split(rng.permutation(len(rows)), [CALIBRATION_PHOTOS])
        one, three = ([[some[i] for i in part] for part in parts] for some in (first_views, rows))
        results["No gate"].append(with_papers_score(*one, threshold=0))
        for level in (PAPERS_THRESHOLD, TARGET):
            results[f"The paper's score at {level}"].append(with_papers_score(*three, level))
        for name, confidence in PROMISES.items():
            results[f"One view, {name}"].append(with_gate(*one, confidence))
            results[f"Three views, {name}"].append(with_gate(*three, confidence))
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--resplits", type=int, default=300)
    parser.add_argument("--scores", type=Path, help="a .jsonl file that keeps scores between runs")
    args = parser.parse_args()
    if args.scores and args.scores.exists():
        rows = askwhen.read_examples(args.scores)
    else:
        rows = scored(*split_photos(args.folder))
        if args.scores:
            askwhen.write_examples(rows, args.scores)

    # Among hundreds of test sets, a few fall short by chance.
    warnings.filterwarnings("ignore", "The gate falls short")
    for method, runs in compare(rows, args.resplits).items():
        means = dict(zip(FIGURES, np.mean(runs, axis=0), strict=True))
        show("methods", (PHOTO_SEED, RESPLIT_SEED), method=method, **means)


if __name__ == "__main__":
    main()
