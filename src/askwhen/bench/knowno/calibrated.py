"""The calibrated policies, measured over random splits of rows that are scored already."""

import random
import warnings
from collections.abc import Iterator, Sequence
from statistics import fmean, stdev

import askwhen
from askwhen import Example
from askwhen.bench.knowno.results import Point, Result, mean_point
from askwhen.conformal import threshold
from askwhen.conformal.quantile import episodes_needed
from askwhen.core.question import by_episode
from askwhen.gate.figures import measure
from askwhen.gate.outcomes import play
from askwhen.gate.policies import POLICIES
from askwhen.gate.policy import Behaviour
from askwhen.gate.scoring import score_rows
from askwhen.gate.steps import rank_episodes
from askwhen.scorers.given import GivenScores

MENU = 5
_TARGETS = (*(step / 20 for step in range(6, 19)), 0.925, 0.95, 0.975)


def calibrated(rows: Sequence[Example], policy: str, target: float, splits: int) -> Result:
    """Calibrate on average on one half of the episodes, and evaluate on the other.

    The figures are means over the splits, and the errors are the spread of a single split.
    """
    episodes = by_episode(rows)
    runs = []
    with warnings.catch_warnings():
        # Advice about a single gate, such as that it nearly always asks, is what the table shows.
        warnings.simplefilter("ignore", UserWarning)
        for halves in _halves(len(episodes), splits):
            known, unseen = ([rows[p] for e in half for p in episodes[e]] for half in halves)
            gate = askwhen.calibrate(
                known, target=target, confidence=None, policy=policy, menu=MENU
            )
            runs.append(askwhen.evaluate(gate, unseen))
    return Result(
        episodes=runs[0].episodes,
        figures={**mean_point(runs), "covered": fmean(run.covered for run in runs)},
        success_error=stdev(run.success for run in runs),
        help_error=stdev(run.help_rate for run in runs),
        curve=_curve(rows, policy, sorted({*_TARGETS, target}), splits),
    )


def _curve(
    rows: Sequence[Example], policy: str, targets: Sequence[float], splits: int
) -> dict[float, Point]:
    """The same at many targets. It ranks the rows once, where `calibrate` would do so each time."""
    episodes = rank_episodes(score_rows(GivenScores(), rows))
    least = POLICIES[policy].least_levels(episodes, MENU)
    halves = list(_halves(len(episodes), splits))
    curve = {}
    for target in targets:
        if not enough_episodes(len(episodes), target):
            continue
        runs = []
        for known, unseen in halves:
            level = threshold([least[e] for e in known], target, None)
            behaviour = Behaviour.calibrated(POLICIES[policy], level, MENU)
            runs.append(measure([play(behaviour, episodes[e]) for e in unseen]))
        curve[target] = mean_point(runs)
    return curve


def enough_episodes(count: int, target: float) -> bool:
    """Whether half of `count` episodes can calibrate a gate for `target`."""
    return count // 2 >= episodes_needed(target, None)


def _halves(count: int, splits: int) -> Iterator[tuple[list[int], list[int]]]:
    for seed in range(splits):
        order = random.Random(seed).sample(range(count), count)
        yield order[: count // 2], order[count // 2 :]
