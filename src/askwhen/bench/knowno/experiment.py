"""Every method on every task, as rows of figures."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

from askwhen import InputError
from askwhen.bench.knowno.baselines import likeliest
from askwhen.bench.knowno.calibrated import MENU, calibrated, enough_episodes
from askwhen.bench.knowno.results import at_equal_success
from askwhen.bench.knowno.scoring import Answers, question_model
from askwhen.bench.knowno.sizes import Sizes, first_rows
from askwhen.bench.knowno.uncalibrated import by_mass, shortlisted, top_accuracy
from askwhen.bench.spans import share_span
from askwhen.conformal.quantile import episodes_needed
from askwhen.core.language import LanguageModel
from askwhen.core.question import by_episode
from askwhen.tasks import generate

_COSTLY = ("ensemble-set", "prompt-set", "binary")
_log = logging.getLogger("askwhen")


def run_experiment(
    model: LanguageModel,
    tasks: Sequence[str],
    sizes: Sizes,
    *,
    target: float,
    method: str | None = None,
    adapt: bool = True,
) -> list[dict[str, Any]]:
    """A row for each task, model (untuned or adapted) and method. `method` is the scorer's."""
    for task in tasks:
        _check_size(task, sizes, target)
    rows = []
    for task in tasks:
        for answers in question_model(model, task, sizes, method, adapt=adapt):
            labels = {"task": task, "model": answers.model}
            rows += [labels | row for row in compare(answers, target, sizes.splits)]
            _log.info("Measured the %s model on %s.", answers.model, task)
    return rows


def compare(answers: Answers, target: float, splits: int) -> Iterator[dict[str, Any]]:
    """Each method's figures, from one model's answers to one task."""
    rows = answers.rows
    results = {
        "fewest": calibrated(rows, "fewest", target, splits),
        "sets": calibrated(rows, "sets", target, splits),
        "simple-set": by_mass(rows, target),
        "ensemble-set": by_mass(answers.ensemble, target),
        "prompt-set": shortlisted(rows, answers.prompt_sets),
        "binary": shortlisted(rows, answers.binary_sets),
        "no-help": shortlisted(rows, [likeliest(row, 1) for row in rows]),
    }
    for method, result in results.items():
        # A few rows can be easier or harder than the rest, which their own accuracy shows.
        seen = rows[: len(answers.ensemble)] if method in _COSTLY else rows
        equal = at_equal_success(result.curve, target) or {}
        # A policy's success is a mean over splits, not a count, and has no exact interval.
        exact = share_span(result.figures["success"], result.episodes)
        yield {
            "method": method,
            "target": target,
            "episodes": result.episodes,
            **result.figures,
            "success_error": result.success_error,
            "success_interval": None if method in ("fewest", "sets") else exact,
            "help_error": result.help_error,
            "equal_help": equal.get("help_rate"),
            "equal_wrong_alone": equal.get("wrong_alone"),
            "equal_menu_size": equal.get("menu_size"),
            "top_1": top_accuracy(seen, 1),
            "top_5": top_accuracy(seen, MENU),
            "seeds": [0, splits - 1],
            "curve": [{"target": setting, **point} for setting, point in result.curve.items()],
        }


def _check_size(task: str, sizes: Sizes, target: float) -> None:
    """Refuse too few rows before any model call is paid for."""
    count = len(by_episode(first_rows(generate(task, sizes.rows), sizes.rows)))
    if not enough_episodes(count, target):
        raise InputError(
            f"{sizes.rows} rows of {task} are {count} episodes, and a target of {target} needs "
            f"{2 * episodes_needed(target, None)}. Raise --rows, or lower --target."
        )
