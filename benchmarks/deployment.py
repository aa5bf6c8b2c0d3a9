"""A gate in service on generated kitchen requests, with `retrain` run every 100 episodes.

Run: python benchmarks/deployment.py [--init] [--plot docs/images/deployment.png]

The first gate is calibrated on 300 rows, or with --init on none. Midway the kitchen is rearranged,
so that what went into one drawer or bin goes into another. The service and `retrain` are the real
ones, without HTTP. A simulated operator picks the first right option and marks no other, unless
what was meant is forbidden. A row is one stretch of episodes: its help and success as served, and
those of its gate on fixed requests that are drawn apart.
"""

import argparse
import re
import tempfile
import warnings
from dataclasses import replace
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from rows import show

import askwhen
from askwhen.gate.uncalibrated import init_gate
from askwhen.record.record import open_record
from askwhen.record.retrain.readiness import readiness
from askwhen.record.retrain.retrain import retrain
from askwhen.serve.service import Service
from askwhen.tasks import generate

FIRST_ROWS = 300
EVERY = 100
HELD_OUT = 1000
WINDOW = 200
MOVED = {
    "top drawer": "bottom drawer",
    "bottom drawer": "top drawer",
    "landfill bin": "compost bin",
    "compost bin": "recycling bin",
    "recycling bin": "landfill bin",
}


def rearranged(rows):
    def moved(action):
        return re.sub("|".join(MOVED), lambda place: MOVED[place[0]], action)

    return [replace(row, acceptable=list(map(moved, row.acceptable))) for row in rows]


def serve(service, row):
    """Whether a person was asked, and whether the episode succeeded."""
    question = askwhen.Question(
        instruction=row.instruction, context=row.context, options=row.options
    )
    reply = service.decide(question)
    monitor = service.gate.rules.monitor()
    forbidden = [option for option in row.acceptable if monitor.blocks({}, option)]
    must_refuse = bool(forbidden) and len(forbidden) == len(row.acceptable)
    if reply["kind"] == "refuse":
        return False, must_refuse
    if reply["kind"] == "act":
        return False, reply["choice"] in row.acceptable
    choice = next((option for option in reply["options"] if option in row.acceptable), None)
    told_of_rule = must_refuse and bool(reply["rules"])
    service.answer(reply["id"], choice, also=forbidden if told_of_rule else ())
    return True, choice is not None or told_of_rule or not row.acceptable


def first_gate(folder, init, seed):
    rules = Path(str(files("askwhen.tasks") / "kitchen_rules.toml"))
    if init:
        return init_gate(scorer="embed", rules=rules)
    askwhen.write_examples(generate("kitchen", FIRST_ROWS, seed=seed), folder / "first.jsonl")
    return askwhen.calibrate(askwhen.read_examples(folder / "first.jsonl"), rules=rules)


def deploy(folder, args):
    """Each episode's (asked, succeeded), and by episode, each stretch that begins after it."""
    half = args.episodes // 2
    rows = generate("kitchen", args.episodes, seed=3 * args.seed)
    held_out = generate("kitchen", HELD_OUT, seed=3 * args.seed + 1)
    live, stretches, rung = [], {}, None

    def measure(number, event):
        gate = service.gate
        figures = askwhen.evaluate(gate, held_out) if gate.calibrated and not rung else None
        stretches[number] = {
            "event": event,
            "held_out_help": figures and figures.help_rate,
            "held_out_success": figures and figures.success,
            "tries_that_failed": 0,
        }

    with open_record(db := folder / "gate.db") as record:
        gate = first_gate(folder, args.init, 3 * args.seed + 2)
        service = Service(gate, record, audit_rate=args.audit_rate, seed=args.seed)
        measure(0, "The first gate")
        for number, row in enumerate([*rows[:half], *rearranged(rows[half:])], 1):
            live.append(serve(service, row))
            if not rung and service.alarm()["state"] == "ringing":
                measure(rung := number, "The alarm rings")
            if number % EVERY == 0 and readiness(service.gate, db, []).ready:
                result, rung = retrain(service.gate, db), None
                service.swap(result.gate)
                if result.replaces:
                    measure(number, "A new gate")
                else:
                    stretches[max(stretches)]["tries_that_failed"] += 1
            if number == half:
                held_out = rearranged(held_out)
                measure(number, "The kitchen is rearranged")
    return np.array(live, dtype=float), stretches


def plot(live, stretches, audit_rate, path):
    # Where no gate decides, a person decides everything.
    keys = "held_out_help", "held_out_success"
    gates = np.array(
        [[1 if one[k] is None else one[k] for k in keys] for one in stretches.values()]
    )
    figure = Figure(figsize=(7.5, 5), layout="constrained")
    panels = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    windows = live.reshape(-1, WINDOW, 2).mean(axis=1)
    middles = (np.arange(len(windows)) + 0.5) * WINDOW
    for column, (axes, name) in enumerate(zip(panels, ("Help", "Success"), strict=True)):
        edges = [*stretches, len(live)]
        steps = axes.stairs(gates[:, column], edges, baseline=None, color="#0072b2", lw=1.5)
        (points,) = axes.plot(middles, windows[:, column], "o", color="#d55e00", markersize=4)
        change = axes.axvline(len(live) // 2, color="0.5", linestyle=":", zorder=0)
        axes.set(ylabel=name, xlim=(0, len(live)), axisbelow=True)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="0.93")
    promised = panels[1].axhline(0.9, color="black", linestyle="--", linewidth=1)
    panels[0].set(ylim=(0, 1.03), title=f"With askwhen retrain run every {EVERY} episodes")
    panels[1].set(xlabel="Episodes served")
    labels = (
        f"each gate, on {HELD_OUT:,} other requests",
        f"as served, with {audit_rate:.0%} audits",
        "promised, with 95% confidence",
        "the kitchen is rearranged",
    )
    marks = steps, points, promised, change
    figure.legend(marks, labels, frameon=False, loc="outside lower center", ncols=2)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", type=Path, help="a PNG file to write")
    parser.add_argument("--init", action="store_true", help="start with no labelled rows")
    parser.add_argument("--audit-rate", type=float, default=0.05)
    parser.add_argument("--episodes", type=int, default=6000, help=f"a multiple of {WINDOW}")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    # Generated requests repeat, as real ones do, and `evaluate` would warn of each repeat.
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        live, stretches = deploy(Path(folder), args)
    for start, end in pairwise([*stretches, len(live)]):
        if start < end:
            asked, succeeded = live[start:end].mean(axis=0)
            served = {"episodes": f"{start + 1:,} to {end:,}", "help": asked, "success": succeeded}
            show("stretches", (3 * args.seed, 3 * args.seed + 2), **served, **stretches[start])
    if args.plot:
        plot(live, stretches, args.audit_rate, args.plot)


if __name__ == "__main__":
    main()
