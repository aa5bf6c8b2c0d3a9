"""One correction at a time: does the wrong action come again, and what does it cost elsewhere?

    python benchmarks/corrections.py DATA [validation]

DATA holds the folders `kitchen` and `intents`. `validation` reads training rows only, and sets how
alike two requests must be. The kitchen's rewordings are model-written. Those of an intent are the
other people's requests for it, many of which differ in more than their words.
"""

import sys
import tomllib
import warnings
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
from intents import read
from rows import show

import askwhen
from askwhen.gate.deciding import score_steps
from askwhen.gate.memory import corrections
from askwhen.memory import Memory, Remembered
from askwhen.models.encoder import Encoder


def validation(data):
    """Each row's label stands in for an action. Another intent's label is the wrong one.

    ALIKE is the highest floor that lets through at most a tenth, and ELSEWHERE the lowest that
    holds back at most 0.005: half of what is wanted, each.
    """
    kitchen_rows = askwhen.read_examples(data / "kitchen/train.jsonl")
    groups = defaultdict(list)
    for row in read(data / "intents", "train"):
        groups[row.acceptable[0]].append(row)
    labels = list(groups)
    vectors = Encoder().encode(labels)
    mistaken = dict(zip(labels, np.argsort(vectors @ vectors.T)[:, -2], strict=True))

    def is_held(row, corrected, wrong):
        correction = Remembered(
            instruction=corrected.instruction, context=corrected.context, choice=None, wrong=wrong
        )
        asked = replace(row, remembered=[correction])
        return corrections.why_corrected(asked, row.options.index(wrong)) is not None

    def others_held(corrected, wrong):
        others = [r for r in kitchen_rows if r.instruction != corrected.instruction]
        return sum(is_held(r, corrected, wrong) for r in others if r.acceptable[:1] == (wrong,))

    guesses = [
        (row, guess)
        for row in kitchen_rows
        for guess in row.extra["plausible"]
        if guess not in row.acceptable
    ]
    alike = corrections.ALIKE
    for corrections.ALIKE in (0.2, 0.25, 0.3, 0.35):
        missed = fmean(
            not is_held(row, first, labels[mistaken[label]])
            for label, (first, *rest) in groups.items()
            for row in rest[:4]
        )
        show("alike", floor=corrections.ALIKE, lets_through=missed)
    corrections.ALIKE = alike
    for corrections.ELSEWHERE in (0.5, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85):
        held = fmean(others_held(*guess) for guess in guesses) / len(kitchen_rows)
        show("elsewhere", floor=corrections.ELSEWHERE, holds_back=held)


def action(gate, scored, memory=None):
    """What the gate does alone with a row that is scored already, if anything."""
    if memory:
        scored = scored._replace(question=memory.recall(scored.question))
    decision = gate.start().decide_scored(scored)
    return decision.choice if decision.kind == "act" else None


def measure(name, gate, test, reworded):
    scored = score_steps(gate, test)
    before = [action(gate, one) for one in scored]
    acted = [(one, did) for one, did in zip(scored, before, strict=True) if did]
    repeats, would, does, rises = [], [], [], []
    with TemporaryDirectory() as folder, Memory(f"{folder}/memory.db") as memory:
        for one, wrong in acted:
            if wrong in (row := one.question).acceptable:
                continue
            memory.mark_wrong(row, wrong)
            repeats.append(action(gate, one, memory) == wrong)
            for other in reworded(row, scored):
                would.append(action(gate, other) == wrong)
                does.append(would[-1] and action(gate, other, memory) == wrong)
            # Another request's other action is never held back, so it need not be tried.
            same = (other for other, did in acted if did == wrong)
            others = (other for other in same if other.question.instruction != row.instruction)
            rises.append(sum(action(gate, one, memory) is None for one in others) / len(test))
            memory.forget("")
    show(
        "corrections",
        data=name,
        corrections=len(repeats),
        recurs_on_repeats=sum(repeats),
        rewordings=len(does),
        recurs_uncorrected=sum(would),
        recurs_corrected=sum(does),
        added_help=fmean(rises),
        most_added_help=max(rises),
    )


def kitchen(folder):
    train, calibration, test = (
        askwhen.read_examples(folder / f"{name}.jsonl") for name in ("train", "calibration", "test")
    )
    gate = askwhen.calibrate(calibration, train=train, target=0.85)
    wordings = tomllib.loads(Path(__file__).with_name("rewordings.toml").read_text("utf-8"))

    def reworded(row, _):
        if row.instruction not in wordings:
            print(f"No rewordings of {row.instruction!r}", file=sys.stderr)
        said = wordings.get(row.instruction, ())
        return score_steps(gate, [replace(row, instruction=words) for words in said])

    def elsewhere(row, _):
        did = gate.decide(row).choice
        scenes = [one for one in test if did in one.options and one.context != row.context]
        return [
            scored
            for one in scenes[:2]
            for scored in reworded(replace(one, instruction=row.instruction), _)
        ]

    measure("kitchen", gate, test, reworded)
    measure("kitchen, in other scenes", gate, test, elsewhere)


def intents(folder):
    train, calibration, test = (read(folder, name) for name in ("train", "calibration", "test"))

    def reworded(row, scored):
        same = (one for one in scored if one.question.acceptable == row.acceptable)
        return [one for one in same if one.question.instruction != row.instruction]

    measure("CLINC150", askwhen.calibrate(calibration, train=train), test, reworded)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    data = Path(sys.argv[1])
    if sys.argv[2:] == ["validation"]:
        validation(data)
    else:
        kitchen(data / "kitchen")
        intents(data / "intents")
