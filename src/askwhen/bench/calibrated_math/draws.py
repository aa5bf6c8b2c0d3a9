"""What a user gets from a few labels, or from a calibration, over many random draws of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from askwhen.confidence.combination import Combination, fit_correction, with_kinds
from askwhen.confidence.logistic import Line, fit_line, log_odds
from askwhen.confidence.metrics import Figures, Floats, Outcomes, measure
from askwhen.confidence.promise import promise_from
from askwhen.confidence.signals import Signals
from askwhen.core.progress import progress

LABELS = 50
_SLOPE_WIDTHS = (0.25, 0.5, 1.0)
_CONFIDENCE = 0.95


def recalibrated(
    combination: Combination,
    signals: Signals,
    rivals: Mapping[str, Floats],
    right: Outcomes,
    questions: Sequence[str],
    draws: int,
) -> dict[str, dict[str, Any]]:
    """Each method's median figures after the same 50 labels, refitted as the combination is.

    `platt_mse` is after a new slope and bias alone. A draw is measured on the rows that repeat none
    of its questions. `combined_mse` is the combination's figure on the same rows, and
    `combined_wins` the share of draws where it is below the better of the method's two refits.
    """
    rng, texts = np.random.default_rng(0), np.array(questions)
    methods = {"combined": combination.confidences(signals), **rivals}
    free: dict[str, list[Figures]] = defaultdict(list)
    platt: dict[str, list[float]] = defaultdict(list)
    for _ in progress(range(draws), "Refitting"):
        shown = rng.choice(len(right), LABELS, replace=False)
        rest = ~np.isin(texts, texts[shown])
        seen, unseen = signals.take(shown), signals.take(rest)
        for name, confidences in methods.items():
            odds = log_odds(confidences)[:, None]
            if name == "combined":
                refitted = combination.corrected(seen, right[shown]).confidences(unseen)
            else:
                line = fit_correction(odds[shown], _halfway(odds[shown]), seen, right[shown])
                refitted = expit(line(with_kinds(odds[rest], unseen))) * unseen.usable
            free[name].append(measure(refitted, right[rest]))
            scaled = expit(platt_scaling(odds[shown], right[shown])(odds[rest])) * unseen.usable
            platt[name].append(measure(scaled, right[rest]).mse)
    errors = {name: np.array([one.mse for one in results]) for name, results in free.items()}
    rows = {n: _medians(free[n]) | {"platt_mse": float(np.median(platt[n]))} for n in methods}
    for name in rivals:
        better = min(errors[name], np.array(platt[name]), key=lambda each: float(np.median(each)))
        rows[name]["combined_mse"] = rows["combined"]["mse"]
        rows[name]["combined_wins"] = float(np.mean(errors["combined"] < better))
    return rows


def platt_scaling(odds: Floats, right: Outcomes) -> Line:
    """A new slope and bias for one method's log-odds, with a prior that suits few labels."""
    widths = [np.array([width]) for width in _SLOPE_WIDTHS]
    return fit_line(odds, right, widths, prior=_halfway(odds))


def _halfway(odds: Floats) -> Line:
    return Line(weights=np.array([0.5]), bias=-float(odds.mean()) / 2)


def certified(
    confidences: Floats, right: Outcomes, questions: Sequence[str], target: float, draws: int
) -> dict[str, Any]:
    """Certify on a random half of the questions, and answer the other half.

    `precision` is that of all the draws' given answers together.
    """
    rng = np.random.default_rng(0)
    _, question = np.unique(questions, return_inverse=True)
    rates, given = [], []
    for _ in range(draws):
        first = (rng.permutation(question.max() + 1) % 2 == 0)[question]
        promise = promise_from(confidences[first], right[first], target, _CONFIDENCE)
        allowed = promise.allows(confidences[~first])
        rates.append(allowed.mean())
        given.append(right[~first][allowed])
    outcomes = np.concatenate(given)
    return {
        "target": target,
        "answer_rate": float(np.mean(rates)),
        "precision": float(outcomes.mean()) if len(outcomes) else None,
    }


def _medians(results: Sequence[Figures]) -> dict[str, Any]:
    aurocs = [one.auroc for one in results if one.auroc is not None]
    return {
        "mse": float(np.median([one.mse for one in results])),
        "mad": float(np.median([one.mad for one in results])),
        "auroc": float(np.median(aurocs)) if aurocs else None,
    }
