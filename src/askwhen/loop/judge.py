"""A small judge of plans that the checker cannot read, trained on the verdicts of those it can.

The checker decides a plan's stand-ins, and a softmax head weighs their vote and the plan's own
vector. It learns from training plans in which some clauses are treated as never seen.
"""

import random
from collections.abc import Collection, Sequence
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from askwhen.core.errors import InputError
from askwhen.loop.stand_ins import STAND_INS, StandIns, clauses
from askwhen.models.encoder import open_encoder
from askwhen.rules import Rules, check
from askwhen.scorers.vision.head import fit_head

_ROWS = 600
_HIDDEN = 0.1
_RIDGE = 1e-2
# Draws the vote to 0 where only unlikely stand-ins can be decided.
_DOUBT = 0.05


class Judge:
    """Called with a plan and its given facts, it gives the chance that the plan keeps the rules."""

    def __init__(self, rules: Rules, plans: Sequence[tuple[str, str]]) -> None:
        self._vote = lru_cache(STAND_INS * _ROWS)(partial(_vote, rules))
        plans = [each for each in plans if self._vote(*each)]
        # Labels are free, so plans are also tried under the facts that came with others.
        rng = random.Random(0)
        mixed = [(rng.choice(plans)[0], rng.choice(plans)[1]) for _ in range(_ROWS) if plans]
        rows = [each for each in (*plans, *mixed) if self._vote(*each)]
        good = np.array([self._vote(*each) > 0 for each in rows])
        if good.all() or not good.any() or not any(clauses(plan) for plan, _ in plans):
            raise InputError(
                "a judge learns from plans that the checker can read, and needs both some that "
                "keep the rules and some that break them. Add such plans, or name a model."
            )
        self._encoder = open_encoder()
        self._stand_ins = StandIns(plans, self._vote, self._encoder)
        table = [
            self.features(plan, given, {c for c in clauses(plan) if rng.random() < _HIDDEN})
            for plan, given in rows
        ]
        self._head = fit_head(table, np.column_stack([good, ~good]), ridge=_RIDGE)

    def __call__(self, plan: str, given: str) -> float:
        return float(self._head.probabilities(self.features(plan, given))[0])

    def features(self, plan: str, given: str, hidden: Collection[str] = ()) -> NDArray[np.float64]:
        """The first is the stand-ins' weighted vote, from -1 for violated to 1 for satisfied."""
        votes = [p * self._vote(each, given) for p, each in self._stand_ins.of(plan, hidden)]
        vote = sum(votes) / (sum(map(abs, votes)) + _DOUBT)
        return np.concatenate([[vote], self._encoder.encode([plan])[0]], dtype=np.float64)


def _vote(rules: Rules, plan: str, given: str) -> int:
    try:
        return {"satisfied": 1, "violated": -1, "unknown": 0}[
            check(rules, plan, given=given).status
        ]
    except InputError:  # A stand-in may be overlong, or have no run under another plan's facts.
        return 0
