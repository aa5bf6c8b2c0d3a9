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

import askwhen
from askwhen.scorers import open_scorer
from askwhen.scorers.blend import Blend

TARGET = 0.85
FIGURES = ("success", "help_rate", "wrong_alone", "menu_size")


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

    print(f"Target {TARGET} on average; means over {args.resplits} resplits; blend {blend.weights}")
    print(f"{'scorer':10} {'policy':7} {'rows':12}", *(f"{name:>11}" for name in FIGURES))
    for name, scorer in (("adapted", adapted), ("embedding", embedding), ("blend", blend)):
        rows = askwhen.score(scorer, calibration + test)
        for policy in ("sets", "fewest"):
            means = np.nanmean(
                [
                    resplit(rows, len(calibration), policy, known, seed)
                    for seed in range(args.resplits)
                ],
                axis=0,
            )
            for part, figures in zip(("all", "new wording"), means, strict=True):
                print(f"{name:10} {policy:7} {part:12}", *(f"{mean:11.3f}" for mean in figures))


def resplit(rows, size, policy, known, seed):
    """The figures on all the test rows, and on those whose instruction is not in `known`."""
    rows = random.Random(seed).sample(rows, len(rows))
    gate = askwhen.calibrate(rows[:size], target=TARGET, confidence=None, policy=policy)
    parts = (rows[size:], [row for row in rows[size:] if row.instruction not in known])
    results = [askwhen.evaluate(gate, part) for part in parts]
    return np.array([[getattr(result, name) for name in FIGURES] for result in results], float)


if __name__ == "__main__":
    main()
