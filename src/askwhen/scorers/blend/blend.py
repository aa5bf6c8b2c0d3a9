"""The scorer that blends others: how it is fitted and stored."""

import logging
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from askwhen.core.digest import digest
from askwhen.core.errors import InputError
from askwhen.core.plural import counted
from askwhen.core.question import (
    Example,
    Question,
    by_episode,
    unlabelled,
)
from askwhen.core.scorer import Probed, Proposer, Scorer, Storable, Trainable
from askwhen.scorers.blend.calls import call_case, fit_chances, pooled_chance
from askwhen.scorers.blend.pooling import (
    Opinions,
    ask,
    can_refuse,
    is_absolute,
    pooled,
    scores_none,
)
from askwhen.scorers.blend.weights import Floats, fit_weights, log_shares
from askwhen.scorers.choice import for_calls, judges_calls
from askwhen.scorers.function import ScoreFunction, as_scorer
from askwhen.scorers.location import Location
from askwhen.scorers.specs import open_scorer

_FORMAT = 1
_FOLDS = 5
# What a gate's settings say of a member, and the prefix of the spec that would move it.
_PREFIX_OF_KIND = {"external": "python"}

_Case = tuple[Floats, NDArray[np.bool_]]


class Blend:
    """Multiplies the probabilities of scorers, functions or specs, each raised to its weight.

    "None of these" gets its mean probability among those that score it, and comes first if a
    language model puts it first, as it does on a refusal. Nor can the others outweigh a member's
    unreadable votes, its blank frame, or an absolute member's low chances. The first that can
    propose options does so. The weights are equal until they are given or fitted.

    With a member that judges proposed calls, they all do, and `bias` adds to their log-odds.
    """

    def __init__(
        self,
        scorers: Sequence[Scorer | ScoreFunction | str],
        *,
        weights: Sequence[float] | None = None,
        bias: float = 0.0,
    ) -> None:
        if isinstance(scorers, str) or len(scorers) < 2:
            raise InputError("A blend needs a list of at least two scorers.")
        self.scorers = tuple(
            open_scorer(one) if isinstance(one, str) else as_scorer(one) for one in scorers
        )
        self.judges_calls = self.absolute = any(map(judges_calls, self.scorers))
        if self.judges_calls:
            self.scorers = tuple(map(for_calls, self.scorers))
        if not isinstance(bias, int | float) or not abs(bias) <= 100 * self.judges_calls:
            raise InputError("Only a blend for proposed calls has a bias, from -100 to 100.")
        self.bias = float(bias)
        count = len(self.scorers)
        self.weights = _checked_weights([1 / count] * count if weights is None else weights, count)
        doubts_all = any(scores_none(one) or is_absolute(one) for one in self.scorers)
        self.scores_none = doubts_all and not self.judges_calls
        self.can_refuse = any(map(can_refuse, self.scorers))
        if proposers := [one for one in self.scorers if isinstance(one, Proposer)]:
            self.propose = proposers[0].propose

    @property
    def fingerprint(self) -> str:
        members = [one.fingerprint for one in self.scorers]
        bias = [self.bias] if self.judges_calls else []
        return f"blend:{digest(_FORMAT, members, self.weights, *bias)}"

    @property
    def rows_to_train(self) -> int:
        needs = (one.rows_to_train for one in self.scorers if isinstance(one, Trainable))
        return -(-max(needs, default=0) * _FOLDS // (_FOLDS - 1))

    @property
    def slow_to_fit(self) -> bool:
        return any(map(_slow_to_fit, self.scorers))

    @property
    def tolerance(self) -> float | None:
        limits = (one.tolerance for one in self.scorers if isinstance(one, Probed))
        return max((limit for limit in limits if limit is not None), default=None)

    def score(self, questions: Sequence[Question]) -> list[list[float]]:
        return [self._pooled(one) for one in ask(self.scorers, questions)]

    def probe(self, questions: Sequence[Question]) -> list[list[float]]:
        return [self._pooled(one) for one in ask(self.scorers, questions, fresh=True)]

    def for_calls(self) -> "Blend":
        """The same blend, with its language models as judges."""
        return Blend(list(map(for_calls, self.scorers)), weights=self.weights, bias=self.bias)

    def fit(self, examples: Sequence[Example]) -> "Blend":
        """Fit each scorer, and the weights on rows that the scorers had not learned from.

        That takes five folds. A scorer that is slow to fit, as with LoRA, is fitted only once,
        so then one fold alone sets the weights, and that scorer never learns from it.
        """
        episodes = by_episode(examples)
        if len(episodes) < _FOLDS:
            raise InputError(f"A blend needs {_FOLDS} training episodes or more. Add some.")
        random.Random(0).shuffle(episodes)
        cases: list[_Case] = []
        for fold in range(1 if self.slow_to_fit else _FOLDS):
            held = {position for episode in episodes[fold::_FOLDS] for position in episode}
            rest = [row for position, row in enumerate(examples) if position not in held]
            partly = [_fitted(one, rest) for one in self.scorers]
            cases += _cases(partly, [examples[position] for position in sorted(held)])
        scorers = [
            part if _slow_to_fit(one) else _fitted(one, examples)
            for one, part in zip(self.scorers, partly, strict=True)
        ]
        return _weighted(scorers, cases)

    def fit_weights(self, examples: Sequence[Example]) -> "Blend":
        """Fit the weights alone, on rows that none of the scorers has learned from."""
        return _weighted(self.scorers, _cases(self.scorers, examples))

    def save(self, folder: Path) -> dict[str, Any]:
        members = []
        for number, scorer in enumerate(self.scorers):
            if isinstance(scorer, Storable):
                (folder / str(number)).mkdir(exist_ok=True)
                members.append(scorer.save(folder / str(number)))
            else:
                members.append({"kind": "external", "name": scorer.fingerprint})
        weights = list(self.weights)
        settings = {"kind": "blend", "version": _FORMAT, "scorers": members, "weights": weights}
        return settings | ({"bias": self.bias} if self.bias else {})

    def _pooled(self, opinions: Opinions) -> list[float]:
        if self.judges_calls:
            return [pooled_chance(opinions, self.weights, self.bias)]
        return pooled(opinions, self.scorers, self.weights, with_none=self.scores_none)


def restore(
    settings: Mapping[str, Any],
    folder: Path,
    location: Location,
    restore_member: Callable[[Mapping[str, Any], Path, Location], Scorer],
) -> Blend:
    """Rebuild a blend. Several specs of one family go to its scorers in order."""
    if settings.get("version") != _FORMAT:
        raise InputError("This gate's blend is of a later format. Upgrade askwhen.")
    members, weights = settings.get("scorers"), settings.get("weights")
    lists = isinstance(members, list) and isinstance(weights, list)
    if not lists or not all(isinstance(member, dict) for member in members or ()):
        raise InputError("This gate's blend is damaged. Copy the gate again, or calibrate again.")
    scorers = []
    for number, member in enumerate(members or ()):
        scorers.append(restore_member(member, folder / str(number), location))
        kind = member["kind"]
        used = location.spec(member.get("family") or _PREFIX_OF_KIND.get(kind, kind))
        location = replace(location, models=tuple(one for one in location.models if one != used))
    return Blend(scorers, weights=weights, bias=settings.get("bias", 0.0))


def _cases(scorers: Sequence[Scorer], examples: Sequence[Example]) -> list[_Case]:
    """Only a row with a right option says anything about the weights, or a proposed call."""
    if any(map(judges_calls, scorers)):
        asked = ask(scorers, [unlabelled(row) for row in examples])
        return [
            call_case(one, bool(row.acceptable)) for one, row in zip(asked, examples, strict=True)
        ]
    rows = [row for row in examples if row.options and row.acceptable]
    cases = []
    for row, (table, real, _) in zip(
        rows, ask(scorers, [unlabelled(row) for row in rows]), strict=True
    ):
        right = np.array([option in (row.acceptable or ()) for option in row.options])[real[:-1]]
        if right.any():
            cases.append((log_shares(table[:, real]), right))
    return cases


def _weighted(scorers: Sequence[Scorer], cases: Sequence[_Case]) -> Blend:
    if any(map(judges_calls, scorers)):
        weights, bias = fit_chances(cases, len(scorers))
    else:
        weights, bias = fit_weights(cases, len(scorers)).tolist(), 0.0
    blend = Blend(scorers, weights=weights, bias=bias)
    shown = ", ".join(f"{weight:.2f}" for weight in blend.weights)
    source = counted(len(cases), "row")
    logging.getLogger("askwhen").info(f"The blend's weights are {shown}, from {source}.")
    return blend


def _fitted(scorer: Scorer, examples: Sequence[Example]) -> Scorer:
    return scorer.fit(examples) if isinstance(scorer, Trainable) else scorer


def _slow_to_fit(scorer: Scorer) -> bool:
    return bool(getattr(scorer, "slow_to_fit", False))


def _checked_weights(weights: Sequence[float], count: int) -> tuple[float, ...]:
    usable = all(isinstance(one, int | float) and 0 <= one <= 100 for one in weights)
    if not usable or len(weights) != count:
        raise InputError(f"The blend needs {count} weights, each a number from 0 to 100.")
    return tuple(map(float, weights))
