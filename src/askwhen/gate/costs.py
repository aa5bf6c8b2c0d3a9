"""What other promises, policies and menus would cost in questions, on the calibration rows."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from askwhen.gate.bulk import Table
from askwhen.gate.figures import Figures, measure
from askwhen.gate.outcomes import play
from askwhen.gate.policies import FEWEST, POLICIES
from askwhen.gate.policy import Behaviour
from askwhen.gate.promise import Promise
from askwhen.gate.steps import Episodes

_MOST_STEPS = 50_000


@dataclass(frozen=True, kw_only=True)
class Cost:
    """What a gate with this `promise`, and without memory, is `expected` to do."""

    promise: Promise
    expected: Figures


def costs_of(
    promise: Promise, episodes: Episodes, table: Table | None, *, has_memory: bool
) -> tuple[Cost, ...]:
    """For the promises that differ from this one in one setting, and that the rows can keep."""
    if promise.stakes or not promise.method.has_step_form:
        return ()
    if (steps := sum(map(len, episodes))) > _MOST_STEPS:
        episodes = random.Random(0).sample(episodes, len(episodes) * _MOST_STEPS // steps or 1)
    costs = []
    for other in _others(promise, episodes, has_memory):
        summary = table.summary(other.method, other.menu) if table else other.summarize(episodes)
        if not math.isinf(level := other.level_for(summary)):
            behaviour = Behaviour.calibrated(other.method, level, other.menu)
            if table:
                expected = table.figures(behaviour)
            else:
                expected = measure([play(behaviour, steps) for steps in episodes], effort=False)
            costs.append(Cost(promise=other, expected=expected))
    return tuple(costs)


def _others(promise: Promise, episodes: Episodes, has_memory: bool) -> Iterator[Promise]:
    if has_memory or any(len(steps) > 1 for steps in episodes):
        yield replace(promise, per="episode" if promise.per == "step" else "step")
    if has_memory or promise.method.converses:
        return
    for policy in POLICIES.values():
        if policy is not promise.method and policy.has_step_form and not policy.converses:
            yield replace(promise, policy=policy.name)
    if promise.method is FEWEST:
        yield from (replace(promise, menu=size) for size in _longer_menus(promise.menu, episodes))


def _longer_menus(menu: int, episodes: Episodes) -> Sequence[int]:
    most = max(len(step.looks[0].answers) for steps in episodes for step in steps)
    return sorted({min(factor * menu, most) for factor in (2, 4)}) if most > menu else []
