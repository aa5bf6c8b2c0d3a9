"""What each policy would do at other targets, and how far the scorer's probabilities hold."""

import math
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from askwhen.gate.figures import Figures, measure
from askwhen.gate.gate import Gate
from askwhen.gate.outcomes import play
from askwhen.gate.policies import POLICIES
from askwhen.gate.policy import Behaviour
from askwhen.gate.ranking import surest
from askwhen.gate.steps import Episodes

_TARGETS = (0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.99)
_BINS = 10
_LEAST_IN_BIN = 15


def policy_curves(gate: Gate, episodes: Episodes) -> dict[str, dict[float, Figures]]:
    """For each policy and reachable target, the figures on `episodes`.

    Each level comes from the gate's calibration episodes, never from these. It is one level for
    all skills, whatever the stakes.
    """
    curves: dict[str, dict[float, Figures]] = {}
    for policy in gate._evidence.summaries:
        method = POLICIES[policy]
        confidence = gate.promise.confidence or (None if method.has_average_form else 0.95)
        by_level: dict[float, Figures] = {}
        curves[policy] = {}
        # What is remembered depends on the level, so these episodes serve for no other.
        for target in sorted({*(() if gate.remembers else _TARGETS), gate.promise.target}):
            promise = replace(
                gate.promise, policy=policy, target=target, confidence=confidence, stakes={}
            )
            level = gate._evidence.level_for(promise)
            if math.isinf(level):
                continue
            if level not in by_level:
                behaviour = Behaviour.calibrated(method, level, promise.menu)
                by_level[level] = measure(
                    [play(behaviour, steps) for steps in episodes], by_person=gate.remembers
                )
            curves[policy][target] = by_level[level]
    return curves


class Bin(NamedTuple):
    """Steps of like confidence: their mean top probability, and in how many the top is right."""

    confidence: float
    right: int
    steps: int


def reliability(episodes: Episodes) -> list[Bin]:
    """Bins of equal count. Steps of equal confidence stay in file order, whatever their outcome."""
    points = []
    for step in (step for steps in episodes for step in steps):
        look = step.looks[surest(step.looks)]
        if look.confidence or (look.veto and look.answers):
            points.append((look.probabilities[0], look.answers[0] in step.right))
        else:
            points.append((look.none or 0.0, not step.right))
    points.sort(key=lambda point: point[0])
    count = min(max(len(points) // _LEAST_IN_BIN, 1), _BINS)
    parts = [
        points[len(points) * i // count : len(points) * (i + 1) // count] for i in range(count)
    ]
    return [Bin(fmean(p for p, _ in part), sum(ok for _, ok in part), len(part)) for part in parts]
