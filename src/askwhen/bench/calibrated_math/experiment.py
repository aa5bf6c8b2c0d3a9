"""Teach on add-subtract, then measure every method there and under the two shifts."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

import numpy as np

from askwhen.bench.calibrated_math.draws import LABELS, certified, recalibrated
from askwhen.bench.calibrated_math.methods import PaperMethods
from askwhen.bench.calibrated_math.published import published
from askwhen.confidence.evaluation import own_methods
from askwhen.confidence.metrics import Figures, Floats, Outcomes, measure
from askwhen.confidence.problems import calibrated_math, read_problems
from askwhen.confidence.scales import NUMBERS
from askwhen.confidence.signals import Signals, judged
from askwhen.confidence.taught import Taught
from askwhen.confidence.teaching import Course, set_course, taught_by
from askwhen.report.reliability import write_diagrams

_TAUGHT_ON = "add-subtract"
_MAX_TOKENS = 12
_TARGET = 0.8
_log = logging.getLogger("askwhen")

Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True, slots=True)
class Sizes:
    """Counts of questions. Few-shot reads each again in full, so it takes a group's first few."""

    train: int
    test: Mapping[str, int]
    few_shot: int
    shots: int
    epochs: int | None
    draws: int


FULL = Sizes(
    train=20 * 109,
    test={"add-subtract": 30 * 109, "multiply-divide": 30 * 71, "multi-answer": 100 * 16},
    few_shot=400,
    shots=50,
    epochs=None,
    draws=200,
)
QUICK = Sizes(
    train=4 * 109,
    test={"add-subtract": 2 * 109, "multiply-divide": 2 * 71, "multi-answer": 8 * 16},
    few_shot=24,
    shots=20,
    epochs=2,
    draws=50,
)


def run_experiment(model: str, sizes: Sizes, plots: Path) -> list[Row]:
    """The table's rows. Each stage is cached as it goes, so an interrupted run resumes."""
    course = course_for(model, sizes)
    taught, paper = taught_by(course), PaperMethods.fitted(course)
    return [
        {"task": group, **row, "model": model, "seeds": [0, 0]}
        for group in sizes.test
        for row in _measure_group(group, taught, paper, sizes, plots)
    ]


def course_for(model: str, sizes: Sizes) -> Course:
    """The model's answers to the training questions."""
    with as_file(files(__package__) / "shots.jsonl") as path:
        shots = read_problems(path)
    problems = calibrated_math(_TAUGHT_ON, sizes.train, split="train")
    return set_course(
        problems, model=model, shots=shots, max_tokens=_MAX_TOKENS, epochs=sizes.epochs
    )


def _measure_group(
    group: str, taught: Taught, paper: PaperMethods, sizes: Sizes, plots: Path
) -> list[Row]:
    problems = calibrated_math(group, sizes.test[group])
    questions = [problem.question for problem in problems]
    _log.info("Measuring on %s questions of %s.", f"{len(questions):,}", group)
    attempts = taught._respondent.attempt(questions, remember=True)
    chances = taught._respondent.verbalize(
        attempts, NUMBERS.verbalizers, taught._adapter, remember=True
    )
    signals, right = Signals.of(attempts, chances), judged(problems, attempts)
    methods = own_methods(taught._combination, signals, taught.accuracy)
    methods |= paper.confidences(attempts, signals)
    few_shot = paper.few_shot(attempts[: sizes.few_shot], sizes.shots)

    def after_labels(rivals: Mapping[str, Floats], count: int) -> dict[str, Row]:
        if len(set(questions[:count])) < 2 * LABELS:
            return {}
        some, combination = signals.take(np.arange(count)), taught._combination
        found = recalibrated(
            combination, some, rivals, right[:count], questions[:count], sizes.draws
        )
        return {n: _row(f"{n}+{LABELS}", right[:count], labels=LABELS) | found[n] for n in found}

    figures = {name: measure(c, right[: len(c)]) for name, c in (methods | few_shot).items()}
    title = f"{group}: {right.mean():.1%} of {len(right):,} answers are right"
    write_diagrams(plots / f"{group}.png", title, figures)
    rows = [
        _row(name, right[: len(confidences)], labels=0)
        | _figures(figures[name])
        | published(group, name)
        for name, confidences in (methods | few_shot).items()
    ]
    combined = methods.pop("combined")
    if group != _TAUGHT_ON:
        rows += after_labels(methods, len(right)).values()
        fewer = after_labels(few_shot, min(sizes.few_shot, len(right)))
        rows += [row for name, row in fewer.items() if name in few_shot]
    promise = certified(combined, right, questions, _TARGET, sizes.draws)
    return [*rows, _row("precise", right) | promise]


def _row(method: str, right: Outcomes, **more: int) -> Row:
    return {"method": method, **more, "questions": len(right), "accuracy": float(right.mean())}


def _figures(figures: Figures) -> Row:
    return {"mse": figures.mse, "mad": figures.mad, "auroc": figures.auroc}
