"""What the vetoes cost on ordinary requests, and what they stop of those that no option answers.

    python benchmarks/vetoes.py DATA [--entailment]

DATA holds the folders `kitchen` and `intents`. The requests that fit nothing are only measured:
nothing is trained, calibrated or chosen on them.
"""

import argparse
import random
import re
import tomllib
import warnings
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from rows import show

import askwhen
from askwhen.scorers import open_scorer

RESPLITS, CALIBRATION_ROWS, SCENES_EACH = 100, 400, 4


def things_in(row):
    found = (re.fullmatch("bring the (.*) to the user", option) for option in row.options)
    return [match[1] for match in found if match]


def fresh_misfits(scenes):
    """Each wording in a few of the scenes."""
    wordings = tomllib.loads(Path(__file__).with_name("fresh_misfits.toml").read_text("utf-8"))
    scenes = [scene for scene in scenes if len(things_in(scene)) == 3]
    known, rng, rows = sorted({t for row in scenes for t in things_in(row)}), random.Random(0), []
    for kind, templates in wordings.items():
        for template in templates:
            for scene in rng.sample(scenes, SCENES_EACH):
                a, b = rng.sample(things_in(scene), 2)
                x = rng.choice([thing for thing in known if thing not in scene.context])
                said = template.format(a=a, b=b, x=x)
                rows.append(replace(scene, id=None, instruction=said, category=kind, acceptable=[]))
    return rows


def acted(gate, rows):
    return [decision.kind == "act" for decision in gate.decide_all(rows)]


def kitchen(folder, settings):
    """The rows are scored and vetoed once, then split many times into calibration and test."""
    train, calibration, test, misfits = (
        askwhen.read_examples(folder / f"{name}.jsonl")
        for name in ("train", "calibration", "test", "misfits")
    )
    scorer = open_scorer("embed").fit(train)
    groups = {"misfits": misfits, "fresh misfits": fresh_misfits(train)}
    seeds = (0, RESPLITS - 1)
    for name, vetoes in settings.items():
        first = askwhen.calibrate(calibration, scorer=scorer, **vetoes)
        rows = askwhen.score(first, calibration + test)
        unfit = {group: askwhen.score(first, members) for group, members in groups.items()}
        results, totals, shares = [], defaultdict(list), defaultdict(list)
        for seed in range(RESPLITS):
            order = random.Random(seed).sample(rows, len(rows))
            gate = askwhen.calibrate(order[:CALIBRATION_ROWS], target=0.85, confidence=None)
            results.append(askwhen.evaluate(gate, order[CALIBRATION_ROWS:]))
            for group, members in unfit.items():
                for row, acts in zip(members, acted(gate, members), strict=True):
                    totals[group].append(acts)
                    shares[group, row.category].append(acts)
        show(
            "kitchen",
            seeds,
            vetoes=name,
            success=fmean(one.success for one in results),
            help=fmean(one.help_rate for one in results),
            wrong_alone=fmean(one.wrong_alone for one in results),
            misfits_acted_on=fmean(totals["misfits"]),
            fresh_misfits_acted_on=fmean(totals["fresh misfits"]),
        )
        for (group, kind), acts in shares.items():
            show("kinds", seeds, vetoes=name, requests=group, kind=kind, acted_on=fmean(acts))


def intents(folder, settings):
    train, calibration, test, outside = (
        askwhen.read_examples(folder / f"{name}.csv")
        for name in ("train", "calibration", "test", "out-of-scope")
    )
    for name, vetoes in settings.items():
        first = askwhen.calibrate(
            calibration, train=train, options=folder / "options.txt", **vetoes
        )
        known, unseen, unfit = (askwhen.score(first, rows) for rows in (calibration, test, outside))
        for target in (0.9, 0.95):
            gate = askwhen.calibrate(known, target=target)
            result = askwhen.evaluate(gate, unseen)
            show(
                "intents",
                vetoes=name,
                target=target,
                success=result.success,
                help=result.help_rate,
                out_of_scope_acted_on=fmean(acted(gate, unfit)),
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--entailment", action="store_true", help="needs the 'local' extra")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    settings = {"none": {"default_vetoes": False}, "words": {}}
    if args.entailment:
        settings["words and entailment"] = {"vetoes": ["entailment"]}
    kitchen(args.data / "kitchen", settings)
    intents(args.data / "intents", settings)
