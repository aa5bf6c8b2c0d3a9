"""Calibrating many plain rows at once, as arrays.

This only saves time. Plain rows are single steps with their own relative scores and two or more
options, none of them "none of these". Ranking them one by one gives the same gate.
"""

import math
from collections.abc import Sequence
from dataclasses import fields
from itertools import chain
from operator import attrgetter
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from askwhen.conformal import least_levels
from askwhen.conformal.levels import past_rounding
from askwhen.conformal.precision import candidate_levels
from askwhen.core.question import Example, is_none_of_these
from askwhen.core.scorer import Scorer
from askwhen.gate.figures import Figures
from askwhen.gate.policies.fewest import FEWEST
from askwhen.gate.policies.precise import PRECISE
from askwhen.gate.policies.sets import SETS
from askwhen.gate.policy import Behaviour, Policy, Summary, Trial
from askwhen.gate.promise import Promise
from askwhen.gate.scope import Scope
from askwhen.scorers.given import GivenScores

_POLICIES = FEWEST, SETS, PRECISE
_PLAIN_FIELDS = {"instruction", "options", "context", "scores", "id", "facts", "acceptable"}
_PLAIN_FIELDS |= {"category", "extra", "origin", "person"}
_OTHER_FIELDS = [field.name for field in fields(Example) if field.name not in _PLAIN_FIELDS]
_SAMPLE = 1000
# The most cells that are laid out, counting those that pad short rows.
_CELLS = 1 << 26


class Table:
    """A row for each step. Short rows are padded with options of probability 0, which rank last.

    The `sample` is still ranked one by one, for advice about the gate.
    """

    def __init__(self, rows: Sequence[Example], widths: NDArray[np.intp]) -> None:
        scores: list[Any] = [row.scores for row in rows]
        self.sample = rows[:: len(rows) // _SAMPLE]
        self._widths = widths
        self._p = np.zeros((len(rows), widths.max()))
        self._p[np.arange(widths.max()) < widths[:, None]] = list(chain.from_iterable(scores))
        totals = np.fromiter(map(math.fsum, scores), float)
        self._p /= np.where(abs(totals - 1) < 1e-6, 1, totals)[:, None]
        self._p = self._p.clip(max=1)

        self._right = np.zeros_like(self._p, dtype=bool)
        steps = np.repeat(np.arange(len(rows)), [len(row.acceptable or ()) for row in rows])
        self._right[steps, [r.options.index(a) for r in rows for a in r.acceptable or ()]] = True
        self._answerable = self._right.any(axis=1)
        best = (self._p * self._right).max(axis=1, keepdims=True)
        has_ties = self._answerable & ((self._p == best).sum(axis=1) > 1)
        for step in np.flatnonzero(has_ties).tolist():
            self._order_ties(step, rows[step].options)
        tied = self._p == best
        before = (self._p > best) | (tied & ((tied & self._right).cumsum(axis=1) == 0))
        self._ranks = np.where(self._answerable, 1 + before.sum(axis=1), 0)
        self._top = self._p.max(axis=1)

    @classmethod
    def of(cls, rows: Sequence[Example], promise: Promise, scorer: Scorer) -> Self | None:
        """None unless the rows are many and all plain, and so is the promise."""
        if len(rows) <= _SAMPLE or not isinstance(scorer, GivenScores):
            return None
        if promise.method not in _POLICIES or promise.stakes or promise.per != "episode":
            return None
        if any(any(map(attrgetter(name), rows)) for name in _OTHER_FIELDS):
            return None
        lists = list(map(attrgetter("options"), rows))
        texts = set().union(*set(lists), *set(map(attrgetter("acceptable"), rows)))
        widths = np.fromiter(map(len, lists), np.intp)
        fits = widths.min() > 1 and widths.max() * len(rows) <= _CELLS
        scored = all(map(attrgetter("scores"), rows))
        is_plain = fits and scored and not any(map(is_none_of_these, texts))
        return cls(rows, widths) if is_plain else None

    def scope(self) -> Scope:
        return Scope(options=int(self._widths.max()), steps=1, relative=True, least_absolute=None)

    def summaries(self, menu: int) -> dict[str, Summary]:
        return {policy.name: self.summary(policy, menu) for policy in _POLICIES}

    def summary(self, policy: Policy, menu: int) -> Summary:
        if policy is not PRECISE:
            found = least_levels(self._p, self._right, policy=policy.name, menu=menu)
            return Summary(levels=tuple(np.sort(found).tolist()))
        trials = []
        for level in candidate_levels(self._top):
            acts = self._top > past_rounding(level)
            acted, wrong = int(acts.sum()), int((acts & (self._ranks != 1)).sum())
            trials.append(Trial(level=level, acted=acted, wrong=wrong))
        return Summary(levels=self.summary(FEWEST, self._p.shape[1]).levels, trials=tuple(trials))

    def figures(self, behaviour: Behaviour) -> Figures:
        level = behaviour.level
        if behaviour.policy is SETS:
            sizes = np.minimum((1 - self._p <= level).sum(axis=1), self._widths)
            acts = sizes == 1
        else:
            acts = self._top > level
            sizes = np.where(acts, 1, np.minimum(max(behaviour.menu, int(level)), self._widths))
        wrong = acts & (self._ranks != 1)
        count, acted, wrongs = len(acts), int(acts.sum()), int(wrong.sum())
        success = float((~wrong & (self._ranks <= sizes)).mean())
        return Figures(
            episodes=count,
            steps=count,
            success=success,
            step_success=success,
            pooled_success=success,
            help_rate=(count - acted) / count,
            wrong_alone=wrongs / count,
            refuse_rate=0.0,
            menu_size=float(sizes[~acts].mean()) if acted < count else 0.0,
            set_size=float(sizes.mean()),
            episodes_asking=(count - acted) / count,
            no_answer_rate=float((~self._answerable).mean()),
            acted=acted,
            precision=1 - wrongs / acted if acted else None,
            views=1.0,
        )

    def _order_ties(self, step: int, options: Sequence[str]) -> None:
        """Of tied options the earlier column ranks higher, and the gate orders them by text."""
        order = sorted(range(len(options)), key=options.__getitem__)
        for table in self._p, self._right:
            table[step, : len(order)] = table[step, order]
