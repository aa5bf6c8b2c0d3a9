"""Memory on TidyBot's households (Wu et al., 2023): how often it asks, and what it carries over.

python benchmarks/households.py FOLDER [PLOT.png]   fit on train.jsonl, measure on pool.jsonl
python benchmarks/households.py FOLDER validation   the same figures within train.jsonl
python benchmarks/households.py FOLDER speed        a decision with 100 and 10,000 memories
"""

import sys
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory

from rows import show

import askwhen
from askwhen.memory import Memory, Remembered

TARGETS = (0.85, 0.9)


def by_household(rows):
    households = defaultdict(list)
    for row in rows:
        households[row.person].append(row)
    return list(households.values())


def without(gate, number, target):
    """The gate as calibrated without one household, whose replay no other one depends on."""
    promise = replace(gate.promise, target=target)
    summary = gate._evidence.summaries[promise.policy]
    units = summary.units[:number] + summary.units[number + 1 :]
    return replace(gate, promise=promise, level=promise.level_for(replace(summary, units=units)))


def live(gate, rows, memory):
    """For each request in turn: whether the gate asked, and whether it succeeded."""
    played = []
    for row in rows:
        episode = gate.start(memory)
        decision = episode.decide(row)
        if decision.kind == "ask":
            played.append((True, row.acceptable[0] in decision.options))
            memory.remember(row, row.acceptable[0])
        else:
            played.append((False, decision.choice in row.acceptable))
    return played


def left_out(gate, households, target):
    with TemporaryDirectory() as folder, Memory(f"{folder}/memory.db") as memory:
        return [live(without(gate, n, target), rows, memory) for n, rows in enumerate(households)]


def unseen_placed(gate, households):
    """Whether each unseen object's top option is right, with the seen ones remembered."""
    right = []
    for rows in households:
        seen = [
            Remembered(instruction=row.instruction, context=row.context, choice=row.acceptable[0])
            for row in rows
            if row.extra["part"] == "seen"
        ]
        unseen = [replace(row, remembered=seen) for row in rows if row.extra["part"] == "unseen"]
        for row, decision in zip(unseen, gate.decide_all(unseen), strict=True):
            right.append(max(row.options, key=decision.probabilities.get) in row.acceptable)
    return right


def measure(table, train, pool):
    """Prints the figures, and returns the households as played at each target."""
    gate = askwhen.calibrate(pool, train=train, per="step", target=0.9, confidence=None)
    households, curves = by_household(pool), {}
    for target in TARGETS:
        curves[target] = played = left_out(gate, households, target)
        plain = askwhen.calibrate(pool, train=train, target=target, confidence=None)
        show(
            table,
            target=target,
            help_without_memory=plain.expected.help_rate,
            help_with_memory=fmean(ask for one in played for ask, _ in one),
            success=fmean(fmean(ok for _, ok in one) for one in played),
            pooled_success=fmean(ok for one in played for _, ok in one),
        )
    placed = unseen_placed(gate, households)
    show(f"{table}-unseen", unseen_objects=len(placed), placed_rightly=fmean(placed))
    return curves


def plot(curves, path):
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for (target, played), colour in zip(curves.items(), ("#e69f00", "#0072b2"), strict=True):
        numbers = range(max(map(len, played)))
        asked = [fmean(one[n][0] for one in played if n < len(one)) for n in numbers]
        axes.plot([n + 1 for n in numbers], asked, "o-", ms=4, c=colour, label=f"target {target}")
    ticks = [1, 4, 8, 12, 16, 20]
    axes.set_xticks(ticks, [f"{n}\n({sum(len(one) >= n for one in played)})" for n in ticks])
    axes.set(xlabel="A household's request (households with that many)", ylabel="Help")
    axes.set_ylim(0, 1.04)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=120)


def speed(train, pool):
    gate = askwhen.calibrate(pool, train=train, per="step", target=0.9, confidence=None)
    things = [row.instruction.removeprefix("Put away the ").rstrip(".") for row in train]
    places = ("drawer", "shelf", "closet", "basket")

    def question(person, thing):
        options = [f"put the {thing} in the {place}" for place in places]
        return askwhen.Question(
            instruction=f"Put away the {thing}.", options=options, person=person
        )

    with TemporaryDirectory() as folder, Memory(f"{folder}/memory.db") as memory:
        seconds = {100: [], 10_000: []}
        for count in seconds:
            for number in range(count):
                asked = question(str(count), f"{things[number % len(things)]} {number}")
                memory.remember(asked, asked.options[number % len(places)])
        for number, row in enumerate(pool[:200]):
            thing = row.instruction.removeprefix("Put away the ").rstrip(".")
            for count, times in seconds.items():
                asked = question(str(count), f"{thing} {count + number}")
                start = time.process_time()
                gate.start(memory).decide(asked)
                times.append(time.process_time() - start)
    for count, times in seconds.items():
        show("speed", memories=count, decision_ms=1000 * median(times))


def main(folder, what=None):
    train = askwhen.read_examples(Path(folder) / "train.jsonl")
    if what == "validation":
        households = by_household(train)
        halves = [[row for rows in households[start::2] for row in rows] for start in (0, 1)]
        measure("validation", *halves)
        measure("validation", *halves[::-1])
        return
    pool = askwhen.read_examples(Path(folder) / "pool.jsonl")
    if what == "speed":
        speed(train, pool)
        return
    curves = measure("pool", train, pool)
    if what:
        plot(curves, what)


if __name__ == "__main__":
    main(*sys.argv[1:])
