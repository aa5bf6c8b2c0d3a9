"""The dialogue policy: what it asks of a person, and how fast it is among 15,000 calls.

    python benchmarks/dialogue.py FOLDER [figures|reach|speed]

FOLDER holds the kitchen's train.jsonl, calibration.jsonl, test.jsonl and skills.json.
"""

import argparse
import random
import time
import warnings
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import fmean, median

from rows import show

import askwhen
from askwhen.core.skills.skill import read_option

RESPLITS, CALIBRATION_ROWS = 20, 400


def mean_figures(results):
    names = ("success", "help_rate", "wrong_alone", "questions", "words", "menu_size")
    return {n.removesuffix("_rate"): fmean(getattr(one, n) for one in results) for n in names}


def kitchen(folder):
    """A gate at 0.90 on average, and the calibration and test rows."""
    train, calibration, test = (
        askwhen.read_examples(folder / f"{name}.jsonl") for name in ("train", "calibration", "test")
    )
    gate = askwhen.calibrate(
        calibration, train=train, skills=folder / "skills.json", confidence=None
    )
    return gate, calibration, test


def figures(folder):
    gate, calibration, test = kitchen(folder)
    rows = askwhen.score(gate, [*calibration, *test])
    rng = random.Random(0)
    splits = [rng.sample(rows, len(rows)) for _ in range(RESPLITS)]

    def measured(policy, target, splits):
        results = [
            askwhen.evaluate(
                askwhen.calibrate(
                    split[:CALIBRATION_ROWS], policy=policy, target=target, confidence=None
                ),
                split[CALIBRATION_ROWS:],
            )
            for split in splits
        ]
        return mean_figures(results)

    policies, options = ("dialogue", "fewest", "sets"), fmean(len(row.options) for row in test)
    for policy in policies:
        show("test-file", policy=policy, target=0.9, **measured(policy, 0.9, [rows]))
    means = {policy: measured(policy, 0.9, splits) for policy in policies}
    for policy, mean in means.items():
        show("equal-target", (0, 0), policy=policy, target=0.9, options=options, **mean)
    # A menu that lacks the answer fails without harm, so the policies are also set side by side
    # where they do equal harm: each target is bisected to the wrong alone of `sets` at 0.9.
    harm = means["sets"]["wrong_alone"]
    for policy in ("dialogue", "fewest"):
        low, high = 0.88, 0.99
        for _ in range(5):
            target = round((low + high) / 2, 4)
            mean = measured(policy, target, splits)
            low, high = (target, high) if mean["wrong_alone"] > harm else (low, target)
        show("equal-harm", (0, 0), policy=policy, target=target, options=options, **mean)


def converse(gate, row, wanted, slips=0.0, rng=None):
    """The last decision and the number of questions. A slip is any other answer, at random."""
    episode = gate.start()
    decision, questions = episode.decide(row), 0
    while decision.kind == "ask" and decision.values:
        calls = [
            read_option(gate.skills, option) for option in wanted if option in decision.options
        ]
        choice = truthful(decision, wanted, calls, gate)
        if slips and rng.random() < slips:
            choice = rng.choice([one for one in (*decision.values, None) if one != choice])
        decision, questions = episode.reply(decision.answer(choice)), questions + 1
    return decision, questions


def truthful(ask, wanted, calls, gate):
    """The first value that fits a wanted call, as does every part that the question shows."""
    if ask.about is None:
        return next((value for value in ask.values if value in wanted), None)
    top = read_option(gate.skills, ask.options[0])
    verb = ask.question.split()[0].lower()
    shown = {
        name: value
        for name, value in top.arguments.items()
        if name != ask.about and value in ask.question
    }
    fitting = [
        call.name if ask.about == "skill" else call.arguments.get(ask.about)
        for call in calls
        if shown.items() <= call.arguments.items() and (verb != top.name or call.name == verb)
    ]
    return next((value for value in ask.values if value in fitting), None)


def reach(folder):
    gate, calibration, test = kitchen(folder)
    rows = askwhen.score(gate, test)
    gate = askwhen.calibrate(askwhen.score(gate, calibration), skills=gate.skills, confidence=None)
    asked = [replace(row, veto="every request is asked about") for row in rows]
    last = [min(zip(row.scores, row.options, strict=True))[1] for row in rows]
    ends = [converse(gate, row, [wanted]) for row, wanted in zip(asked, last, strict=True)]
    reached = fmean(
        getattr(end, "choice", None) == one for (end, _), one in zip(ends, last, strict=True)
    )
    counts = [count for _, count in ends]
    show("last", reached=reached, questions=fmean(counts), most_questions=max(counts))
    rng = random.Random(0)
    for slips in (0.0, 0.05):
        ends = [(row, *converse(gate, row, row.acceptable, slips, rng)) for row in rows * 20]
        right = fmean(end.kind == "act" and end.choice in row.acceptable for row, end, _ in ends)
        acted = fmean(end.kind == "act" for _, end, _ in ends)
        show(
            "slips",
            (0, 0),
            wrong_answers=slips,
            right_action=right,
            wrong_action=acted - right,
            no_option_left=1 - acted,
            questions=fmean(count for *_, count in ends),
        )


COLOURS = ("red", "blue", "green", "yellow", "white")
THINGS = ("cup", "bowl", "box", "book", "towel", "ball", "bottle", "plate", "bag", "pen")
SIDES = ("left", "right", "top", "bottom", "middle")
PLACES = ("shelf", "drawer", "table", "tray", "basket", "cabinet")
VERBS = ("put", "drop", "throw", "slide", "hide", "push", "roll", "stack", "carry", "hang")


def workshop(count, seed, things=50, places=30, verbs=10):
    """Requests for one of `verbs` x `things` x `places` calls. A third leave out the colour."""
    rng = random.Random(seed)
    rows = []
    for _ in range(count):
        values = {
            "object": rng.sample([" ".join(pair) for pair in product(COLOURS, THINGS)], things),
            "place": rng.sample([" ".join(pair) for pair in product(SIDES, PLACES)], places),
        }
        verb = rng.choice(VERBS[:verbs])
        thing, place = map(rng.choice, values.values())
        named = thing.split()[1] if rng.random() < 1 / 3 else thing
        rows.append(
            askwhen.Example(
                instruction=f"Please {verb} my {named} to the {place}.",
                values={name: sorted(listed) for name, listed in values.items()},
                acceptable=[{"name": verb, "arguments": {"object": thing, "place": place}}],
            )
        )
    return rows


def speed(_):
    text = {"type": "string"}
    schema = {"properties": {"object": text, "place": text}, "required": ["object", "place"]}
    skills = [
        {"name": verb, "says": f"{verb} the {{object}} to the {{place}}", "parameters": schema}
        for verb in VERBS
    ]
    gate = askwhen.calibrate(
        workshop(200, 1), train=workshop(100, 2), skills=skills, confidence=None
    )
    show("workshop", (1, 3), **mean_figures([askwhen.evaluate(gate, workshop(200, 3))]))

    def listed(row):
        """The same request among 24 sentences."""
        pairs = product(VERBS[:2], row.values["object"], row.values["place"])
        options = [f"{verb} the {thing} to the {place}" for verb, thing, place in pairs]
        return askwhen.Question(instruction=row.instruction, options=options)

    sizes = {
        "24 sentences": list(map(listed, workshop(200, 4, 4, 3, 2))),
        "15,000 calls": workshop(200, 5),
    }
    for request in ("new", "encoded already"):
        times = {name: [] for name in sizes}
        for pair in zip(*sizes.values(), strict=True):
            for name, row in zip(sizes, pair, strict=True):
                start = time.process_time()
                gate.decide(row)
                times[name].append(time.process_time() - start)
        few, many = (1000 * median(one) for one in times.values())
        show("speed", (1, 5), request=request, sentences_ms=few, calls_ms=many, ratio=many / few)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (figures, reach, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", nargs="?", choices=parts)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in [parts[args.part]] if args.part else parts.values():
        part(args.folder)
