"""Help on generated tasks of many steps, one in twenty of them ambiguous.

python benchmarks/long_tasks.py           a promise for each step, at 10 and 50 steps
python benchmarks/long_tasks.py episodes  where the questions go under a promise for whole tasks
"""

import sys
from collections import defaultdict
from dataclasses import replace
from statistics import fmean

from rows import show

import askwhen
from askwhen.tasks import generate

TRAINING_STEPS, SEEDS = 400, (0, 2)


def rows_of(count, steps, seed, split="test"):
    return generate("tidying", count, steps=steps, seed=seed, split=split)


def ideal(rows):
    """Scores that spread evenly over what a listener could not rule out."""
    return [
        replace(row, scores=[float(option in row.extra["plausible"]) for option in row.options])
        for row in rows
    ]


def each_step():
    for steps in (10, 50):
        train = rows_of(max(TRAINING_STEPS // steps, 20), steps, 0, "train")
        rows, test = rows_of(200, steps, 1), rows_of(3000 // steps, steps, 2)
        ambiguous = fmean(row.category == "ambiguous" for row in test)
        for name, shown, settings in (("ideal", ideal, {}), ("default", list, {"train": train})):
            sure = askwhen.calibrate(shown(rows), per="step", target=0.98, **settings)
            promise = replace(sure.promise, confidence=None)
            average = replace(sure, promise=promise, level=sure._evidence.level_for(promise))
            for label, gate in (("95% confidence", sure), ("on average", average)):
                result = askwhen.evaluate(gate, shown(test))
                show(
                    "each-step",
                    SEEDS,
                    steps=steps,
                    scorer=name,
                    promise=label,
                    ambiguous=ambiguous,
                    help=result.help_rate,
                    step_success=result.step_success,
                    task_success=result.success,
                )


def whole_episodes(steps=9):
    train = rows_of(TRAINING_STEPS // steps, steps, 0, "train")
    rows, test = rows_of(200, steps, 1), rows_of(300, steps, 2)
    gate = askwhen.calibrate(rows, train=train)
    alone = askwhen.calibrate(rows, scorer=gate.scorer, vetoes=gate.vetoes)
    for name, one in (("the scorer alone", alone), ("with the context's lines", gate)):
        result = askwhen.evaluate(one, test)
        figures = {"help": result.help_rate, "task_success": result.success}
        groups = defaultdict(list)
        for row, decision in zip(test, one.decide_all(test), strict=True):
            top = max(row.options, key=decision.probabilities.get)
            groups[row.category].append((decision.kind == "ask", top in row.acceptable))
        for category, pairs in sorted(groups.items()):
            asked, right = map(fmean, zip(*pairs, strict=True))
            share = len(pairs) / len(test)
            show("kinds", SEEDS, scorer=name, kind=category, share=share, top_right=right)
            figures[f"help_{category}"] = asked
        show("episodes", SEEDS, scorer=name, **figures)


if __name__ == "__main__":
    whole_episodes() if sys.argv[1:] == ["episodes"] else each_step()
