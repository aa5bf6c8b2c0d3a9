"""Help on the office-kitchen requests with a LoRA-adapted model, alone and blended.

Run: python benchmarks/kitchen_lora.py FOLDER, which holds train, calibration and test.jsonl.
Everything is fitted on train. The other rows are pooled and split again at random many times.
Training and scores are cached, so an interrupted run goes on where it stopped.
"""

import argparse
import json
import random
import warnings
from pathlib import Path

import numpy as np
from rows import show

import askwhen
from askwhen.scorers import open_scorer
from askwhen.scorers.blend import Blend

TARGET = 0.85
SURE = 0.8
FIGURES = {
    "success": "success",
    "help": "help_rate",
    "wrong_alone": "wrong_alone",
    "menu": "menu_size",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="hf:HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--training", type=json.loads, default={}, help="settings, as JSON")
    parser.add_argument("--resplits", type=int, default=100)
    args = parser.parse_args()
    train, calibration, test = (
        askwhen.read_examples(args.folder / f"{name}.jsonl")
        for name in ("train", "calibration", "test")
    )
    blend = Blend([open_scorer(args.model, training=args.training), "embed"]).fit(train)
    adapted, embedding = blend.scorers
    known = {row.instruction for row in train}
    # The promise is on average, so some single resplits fall short of it.
    warnings.filterwarnings("ignore", "The gate falls short")

    for name, scorer in (("Adapted", adapted), ("`embed`", embedding), ("Their blend", blend)):
        rows = askwhen.score(scorer, calibration + test)
        show("sureness", scorer=name, **sureness(rows))
        for policy in ("sets", "fewest"):
            seeds = range(args.resplits)
            runs = [resplit(rows, len(calibration), policy, known, seed) for seed in seeds]
            every, new = (
                dict(zip(FIGURES, part, strict=True)) for part in np.nanmean(runs, axis=0)
            )
            figures = every | {"new_success": new["success"], "new_help": new["help"]}
            show("help", (seeds[0], seeds[-1]), scorer=name, policy=f"`{policy}`", **figures)


def sureness(rows):
    """A row is ambiguous if a listener could not rule out some option that was not meant."""
    ambiguous = np.array([not set(row.extra["plausible"]) <= set(row.acceptable) for row in rows])
    right = np.array([row.options[np.argmax(row.scores)] in row.acceptable for row in rows])
    sure = np.array([max(row.scores) > SURE for row in rows])
    return {
        "ambiguous": ambiguous.mean(),
        "right_when_clear": right[~ambiguous].mean(),
        "sure_when_ambiguous": sure[ambiguous].mean(),
    }


def resplit(rows, size, policy, known, seed):
    """The figures on all the test rows, and on those whose instruction is not in `known`."""
    rows = random.Random(seed).sample(rows, len(rows))
    gate = askwhen.calibrate(rows[:size], target=TARGET, confidence=None, policy=policy)
    parts = (rows[size:], [row for row in rows[size:] if row.instruction not in known])
    results = [askwhen.evaluate(gate, part) for part in parts]
    return np.array(
        [[getattr(result, name) for name in FIGURES.values()] for result in results], float
    )


if __name__ == "__main__":
    main()
