"""Deciding on a whole plan: by proof where there is one, and else by a calibrated score."""

import os
import warnings
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal

from askwhen.conformal.levels import past_rounding
from askwhen.core import limits
from askwhen.core.decision import Act, Ask, Refuse
from askwhen.core.errors import InputError, ModelError
from askwhen.core.language import LanguageModel
from askwhen.core.plural import counted
from askwhen.core.records import json_records
from askwhen.rules import Rules, check
from askwhen.rules.readers.files import plan_file

__all__ = ["PlanExample", "PlanGate", "calibrate_plans"]

# A spec, a model, or your own function from a plan and its given facts to a probability.
PlanModel = str | LanguageModel | Callable[[str, str], float]
_Believe = Callable[[Sequence[tuple[str, str]]], list[float]]

_PAPER_LEAST_BELIEF, _PAPER_LEAST_SCORE = 0.5, 0.7
_STEPS = 16


@dataclass(frozen=True, kw_only=True, slots=True)
class PlanExample:
    """A plan to calibrate on. `passes` is your label, used only if the checker cannot decide."""

    plan: str
    given: str = ""
    passes: bool | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class PlanGate:
    """Get one from `calibrate_plans`. `promise` says what its score does and does not bound."""

    rules: Rules
    promise: str
    _believe: _Believe = field(repr=False)
    _assess: Callable[[float], tuple[float, bool]] = field(repr=False)

    def score(self, plan: str, *, given: str = "") -> tuple[float, bool]:
        """The decision score alone, and whether it is high enough to accept the plan."""
        return self._assess(self._believe([(plan, given)])[0])

    def decide(
        self, plan: str, *, given: str = "", trust_score: bool = False
    ) -> Act | Ask | Refuse:
        """Act on a plan that is proved, refuse one that is disproved, and ask about the rest.

        With `trust_score`, a plan that the checker cannot decide is acted on if it scores enough.
        """
        verdict = check(self.rules, plan, given=given)
        if verdict.status == "satisfied":
            return Act(choice=plan, index=0, reason="The plan is proved to keep every rule.")
        if verdict.status == "violated":
            names = tuple(breach.rule for breach in verdict.broken)
            return Refuse(rules=names, reason=f"The plan can break {', '.join(names)}.")
        score, accepted = self.score(plan, given=given)
        reason = (
            f"The plan is not proved, and its decision score of {score:.2f} is "
            f"{'high enough' if accepted else 'too low'}. {self.promise}"
        )
        if accepted and trust_score:
            return Act(choice=plan, index=0, reason=reason, probabilities={plan: score})
        return Ask(options=(plan,), doubt="plan", reason=reason, probabilities={plan: score})


def calibrate_plans(
    rules: Rules,
    examples: Sequence[PlanExample] | str | os.PathLike[str],
    *,
    model: PlanModel | None = None,
    method: Literal["precise", "paper"] = "precise",
    target: float = 0.9,
    confidence: float = 0.95,
) -> PlanGate:
    """Calibrate a decision score on plans like those to come, or on a JSON Lines file of them.

    Under "precise", with the given confidence, at least `target` of the plans that the score
    accepts are good. "paper" is the score of Bhatt et al. (2025), which promises no such thing.

    Without a `model`, a small judge is trained on the plans that the checker decides, and
    calibrated on the others, which need your labels.
    """
    if method not in ("precise", "paper"):
        raise InputError(f"{method!r} is no decision score. Use precise or paper.")
    if isinstance(examples, str | os.PathLike):
        examples = _read_examples(os.fspath(examples))
    proved, judged = _labelled(rules, examples)
    # The score only ever decides plans that the checker cannot, so those are the ones to bound.
    labelled = judged if model is None or (judged and method == "precise") else proved + judged
    if model is None and not any(passes for _, passes in judged):
        raise InputError(
            "a judge is calibrated on plans that the checker cannot read, and none of those is "
            'labelled as good. Label them with "passes": true or false, or name a model.'
        )
    if not any(passes for _, passes in labelled):
        raise InputError(
            "none of the calibration plans is known to pass. Add good plans, and label those "
            'that the checker cannot read with "passes": true or false.'
        )
    certified_level = level_in_sequence if model is None else level_among_deciles
    if model is None:
        from askwhen.loop.judge import Judge

        model = Judge(rules, [(example.plan, example.given) for example, _ in proved])
    believe = _believer(model, rules)
    scores = believe([(example.plan, example.given) for example, _ in labelled])
    good = [passes for _, passes in labelled]
    if method == "paper":
        promise = "This score does not bound how often a bad plan is accepted."
        return PlanGate(
            rules=rules, promise=promise, _believe=believe, _assess=_paper(scores, good)
        )

    level = certified_level(scores, good, target, confidence)
    kind = "cannot read" if judged else "can read, which may differ from those that it cannot"
    promise = (
        f"With {100 * confidence:g}% confidence, at least {100 * target:g}% of the plans that it "
        f"accepts are good, among plans that the checker {kind}."
    )
    if level is None:
        plans = counted(len(good), "plan")
        promise = f"On {plans} no level reached {100 * target:g}%, so it accepts none."
        warnings.warn(f"{promise} Use more plans, a better model or a lower target.", stacklevel=2)
    return PlanGate(
        rules=rules,
        promise=promise,
        _believe=believe,
        _assess=lambda belief: (belief, level is not None and belief > past_rounding(level)),
    )


def _read_examples(path: str) -> list[PlanExample]:
    """JSON Lines with `plan`, and optionally `given` and `passes`."""
    examples = []
    for line, record in json_records(plan_file(path, limits.FILE_BYTES), path):
        plan, given, passes = record.get("plan"), record.get("given") or "", record.get("passes")
        if (
            not isinstance(plan, str)
            or not isinstance(given, str)
            or passes not in (True, False, None)
        ):
            raise InputError(
                f'{path}, line {line}: a row needs "plan" as text. "given" is text like '
                '"car,!pedestrian", and "passes" is true or false.'
            )
        label = None if passes is None else bool(passes)
        examples.append(PlanExample(plan=plan, given=given, passes=label))
    return examples


_Labelled = list[tuple[PlanExample, bool]]


def _labelled(rules: Rules, examples: Sequence[PlanExample]) -> tuple[_Labelled, _Labelled]:
    """The plans that the checker labels, and those that only a person has."""
    proved, judged = [], []
    for number, example in enumerate(examples, 1):
        try:
            status = check(rules, example.plan, given=example.given).status
        except InputError as error:
            raise InputError(f"calibration plan {number}: {error}") from None
        if status != "unknown":
            proved.append((example, status == "satisfied"))
        elif example.passes is not None:
            judged.append((example, example.passes))
    return proved, judged


def _paper(scores: Sequence[float], good: Sequence[bool]) -> Callable[[float], tuple[float, bool]]:
    """F(c), where F is the distribution of 1 - c over the calibration plans that pass."""
    doubts = sorted(1 - score for score, passes in zip(scores, good, strict=True) if passes)

    def assess(belief: float) -> tuple[float, bool]:
        score = bisect_right(doubts, belief) / len(doubts)
        return score, belief >= _PAPER_LEAST_BELIEF and score >= _PAPER_LEAST_SCORE

    return assess


def level_among_deciles(
    scores: Sequence[float], good: Sequence[bool], target: float, confidence: float
) -> float | None:
    """The lowest that passes. It suits a score of any scale, but splits the confidence ten ways."""
    from askwhen.conformal.precision import candidate_levels, certify

    levels = candidate_levels(scores)
    wrong, acted = zip(*(_tally(scores, good, level) for level in levels), strict=True)
    passed = certify(wrong, acted, target, confidence)
    return min((level for level, ok in zip(levels, passed, strict=True) if ok), default=None)


def level_in_sequence(
    scores: Sequence[float], good: Sequence[bool], target: float, confidence: float
) -> float | None:
    """For the judge, whose scale is known: the last of falling levels to pass before one fails.

    The levels are fixed before any plan is seen, and a bad one can be kept only if the first bad
    one passes, so each gets the whole confidence (Angelopoulos et al., 2021).
    """
    from askwhen.conformal.precision import certify

    def passes(level: float) -> bool:
        return bool(certify(*_tally(scores, good, level), target, confidence))

    # Chances that spread evenly from here to 1 have the target as their mean.
    first = max(2 * target - 1, 0.5)
    levels = (first * step / _STEPS for step in range(_STEPS, -1, -1))
    return min(takewhile(passes, levels), default=None)


def _tally(scores: Sequence[float], good: Sequence[bool], level: float) -> tuple[int, int]:
    """How many bad plans the level accepts, and how many in all."""
    bar = past_rounding(level)
    accepted = [passes for score, passes in zip(scores, good, strict=True) if score > bar]
    return accepted.count(False), len(accepted)


def _believer(model: PlanModel, rules: Rules) -> _Believe:
    from askwhen.models.language import open_model
    from askwhen.scorers.plan import beliefs

    opened = open_model(model) if isinstance(model, str) else model

    def believe(plans: Sequence[tuple[str, str]]) -> list[float]:
        found = (
            [opened(*each) for each in plans] if callable(opened) else beliefs(opened, rules, plans)
        )
        if not all(0 <= belief <= 1 for belief in found):
            raise ModelError("A plan's score is NaN or outside 0 to 1. Return a probability.")
        return found

    return believe
