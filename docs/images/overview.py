"""Draws overview.png, the README's picture, from a real gate: python docs/images/overview.py"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

import askwhen
from askwhen.tasks import generate

rows = generate("kitchen", 2000)
gate = askwhen.calibrate(rows[:1000], train=generate("kitchen", 400, split="train"))
scored = askwhen.score(gate, rows)
calibration, test = scored[:1000], scored[1000:]

figure = Figure(figsize=(10, 3.3), layout="constrained")
left, right = figure.subplots(1, 2)

tops = {True: [], False: []}
for row in test:
    option = row.options[np.argmax(row.scores)]
    if option != "none of these":
        tops[option in row.acceptable].append(max(row.scores))
left.hist(
    [tops[False], tops[True]],
    bins=np.linspace(0, 1, 21),
    stacked=True,
    color=["#d55e00", "#0072b2"],
    label=["top option is wrong", "top option is right"],
    rwidth=0.9,
)
left.axvline(gate.level, color="black")
for words, side in (("← ask  ", "right"), ("  act →", "left")):
    left.text(gate.level, 0.9 * left.get_ylim()[1], words, ha=side, size=12, weight="bold")
left.set(xlabel="Probability of the top option", ylabel="Kitchen requests")
left.set_title("Calibration finds the level that keeps 90%", loc="left")
left.legend(frameon=False, loc="center left", reverse=True)

targets = [0.85, 0.875, 0.9, 0.925, 0.95]
for policy, name, colour in (("sets", "sets (KnowNo)", "0.5"), ("fewest", "fewest", "#0072b2")):
    gates = [askwhen.calibrate(calibration, target=target, policy=policy) for target in targets]
    results = [askwhen.evaluate(one, test) for one in gates]
    for share, words, style in (("help_rate", "asks", "o-"), ("wrong_alone", "wrong alone", ":")):
        values = [getattr(result, share) for result in results]
        right.plot(targets, values, style, color=colour, ms=4, label=f"{name}: {words}")
right.set(xlabel="Promised success", ylabel="Share of new requests")
right.set(ylim=(0, 0.8), xticks=targets[::2])
right.set_title("You choose the promise, and see its price", loc="left")
right.legend(frameon=False, ncols=2, fontsize=9, loc="upper left")
right.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
right.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))

for axes in (left, right):
    axes.spines[["top", "right"]].set_visible(False)
figure.savefig(Path(__file__).with_name("overview.png"), dpi=130)
