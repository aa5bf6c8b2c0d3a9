"""The default scorer on tool calls that five models made: how often it asks, and how fast it is.

    python benchmarks/tool_calls.py FOLDER [figures|validation|speed]

FOLDER holds train.jsonl and pool.jsonl. Only `figures` reads the pool, so choose signs and
settings with `validation`. Rows of one prompt depend on each other, so each model has its own gate.
"""

import argparse
import random
import re
import time
import warnings
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median, quantiles
from tempfile import TemporaryDirectory

from rows import show

import askwhen
from askwhen.integrations.approver import Approver, Proposal
from askwhen.scorers import open_scorer

TARGET, FOLDS = 0.95, 5


def one_reply(rows):
    return [replace(row, samples=()) for row in rows]


def scored(train, rows):
    return askwhen.score(open_scorer("calls").fit(train), rows)


def held_out(rows):
    """Each row, scored by a head that saw no reply to its prompt."""
    prompts = sorted({row.instruction for row in rows})
    fold_of = {prompt: number % FOLDS for number, prompt in enumerate(prompts)}
    return [
        row
        for fold in range(FOLDS)
        for row in scored(
            [row for row in rows if fold_of[row.instruction] != fold],
            [row for row in rows if fold_of[row.instruction] == fold],
        )
    ]


def gated(rows, confidence, resplits):
    """The mean figures of a model's gates, each made on four fifths of its rows."""
    results = []
    for seed in range(resplits):
        drawn = random.Random(seed).sample(rows, len(rows))
        test, calibration = drawn[: len(rows) // FOLDS], drawn[len(rows) // FOLDS :]
        gate = askwhen.calibrate(calibration, target=TARGET, confidence=confidence)
        results.append(by_rule(test, [one.kind == "ask" for one in gate.decide_all(test)]))
    return [fmean(column) for column in zip(*results, strict=True)]


def by_rule(rows, asks):
    """Help and wrong alone. A question always succeeds, as the person can decline."""
    wrong = fmean(not ask and not row.acceptable for row, ask in zip(rows, asks, strict=True))
    return fmean(asks), wrong


def breaks_schema(row):
    skill = next((skill for skill in row.skills if skill.name == row.proposed.name), None)
    return skill is None or skill.breach(row.proposed.arguments) is not None


def is_disputed(row, least):
    return sum(one != row.proposed for one in row.samples) >= least


def by_votes(least):
    return lambda rows: by_rule(rows, [is_disputed(row, least) for row in rows])


def compare(table, alone, sampled, resplits):
    models = sorted({row.category for row in alone})
    methods = {
        "never ask": (alone, lambda rows: by_rule(rows, [False] * len(rows))),
        "always ask": (alone, lambda rows: by_rule(rows, [True] * len(rows))),
        "schema validation": (alone, lambda rows: by_rule(rows, list(map(breaks_schema, rows)))),
        "gate, one reply, on average": (alone, lambda rows: gated(rows, None, resplits)),
        "gate, samples, on average": (sampled, lambda rows: gated(rows, None, resplits)),
        "gate, one reply, 95% confidence": (alone, lambda rows: gated(rows, 0.95, resplits)),
        "gate, samples, 95% confidence": (sampled, lambda rows: gated(rows, 0.95, resplits)),
        **{f"ask if {least}+ samples differ": (sampled, by_votes(least)) for least in (3, 2, 1)},
    }
    for name, (rows, method) in methods.items():
        each = [method([row for row in rows if row.category == model]) for model in models]
        helps, wrongs = zip(*each, strict=True)
        show(
            table,
            (0, resplits - 1),
            id=re.sub(r"\W+", "-", name),
            method=name,
            success=1 - fmean(wrongs),
            help=fmean(helps),
            wrong_alone=fmean(wrongs),
            least_help=min(helps),
            most_help=max(helps),
        )


def figures(folder, resplits):
    train, pool = (askwhen.read_examples(folder / f"{name}.jsonl") for name in ("train", "pool"))
    known = {skill.name for row in train for skill in row.skills}
    unseen = fmean(row.proposed.name not in known for row in pool)
    wrong = fmean(not row.acceptable for row in pool)
    show("data", calls=len(pool), wrong=wrong, unseen_tool=unseen, target=TARGET)
    compare("methods", scored(one_reply(train), one_reply(pool)), scored(train, pool), resplits)


def validation(folder, resplits):
    train = askwhen.read_examples(folder / "train.jsonl")
    compare("validation", held_out(one_reply(train)), held_out(train), resplits)


def speed(folder, _):
    """From the reply and the definitions to the decision, for requests that are new to the gate."""
    rows = [r for r in askwhen.read_examples(folder / "train.jsonl") if r.category == "gpt-4o"]
    gate = askwhen.calibrate(rows[:100], target=TARGET)

    def bare(row, **fields):
        gate.decide(askwhen.Question(proposed=row.proposed, **fields))

    def recorded(row, **fields):
        proposal = Proposal(conversation=row.id, turn="1", key="1", call=row.proposed, **fields)
        if (decision := approver.decide(proposal)).kind == "act":
            approver.claim(decision)

    timed("a tool's first call", bare, rows[100:], "")
    timed("its later calls", bare, rows[100:], "Hello. ")
    with TemporaryDirectory() as scratch, Approver(gate, db=Path(scratch, "gate.db")) as approver:
        timed("later calls through an `Approver`", recorded, rows[100:], "Hi. ")


def timed(name, decide, rows, opening):
    spent = []
    for row in rows:
        skills = [skill.as_json() for skill in row.skills]
        messages = [{"role": "user", "content": opening + row.instruction}]
        start = time.process_time()
        decide(row, messages=messages, skills=skills)
        spent.append(1000 * (time.process_time() - start))
    show("speed", call=name, median_ms=median(spent), p95_ms=quantiles(spent, n=20)[-1])


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (figures, validation, speed)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("job", nargs="?", choices=jobs, default="figures")
    parser.add_argument("--resplits", type=int, default=50)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    jobs[arguments.job](arguments.folder, arguments.resplits)
