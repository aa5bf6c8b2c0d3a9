"""The policy `precise` for answers: give one only above a level that Learn-then-Test certifies."""

from dataclasses import dataclass

from askwhen.confidence.metrics import Floats, Outcomes
from askwhen.conformal.levels import past_rounding
from askwhen.conformal.precision import CANDIDATES, candidate_levels, certify
from askwhen.conformal.quantile import as_decimal, episodes_needed


@dataclass(frozen=True, kw_only=True, slots=True)
class Promise:
    """With `confidence`, at least `target` of the answers above `level` are right.

    `level` is None if no level could be certified. `answer_rate` is the share of the `questions`
    of the calibration that lay above it.
    """

    target: float
    confidence: float
    level: float | None
    questions: int
    answer_rate: float

    def allows(self, confidences: Floats) -> Outcomes:
        """Which answers may be given."""
        return confidences > (float("inf") if self.level is None else past_rounding(self.level))

    def __str__(self) -> str:
        target, confidence = (f"{100 * share:.10g}%" for share in (self.target, self.confidence))
        if self.level is None:
            return (
                f"It will abstain on every question: these {self.questions:,} do not show that "
                f"{target} of its surest answers are right. That takes at least "
                f"{answers_needed(self.target, self.confidence):,} sure answers with none wrong. "
                "Give more questions, or lower the target."
            )
        return (
            f"With {confidence} confidence, at least {target} of the answers that it gives to "
            f"questions like these will be right. It answers above a confidence of "
            f"{self.level:.1%}: expect that on {self.answer_rate:.0%} of questions."
        )


def promise_from(confidences: Floats, right: Outcomes, target: float, confidence: float) -> Promise:
    """The lowest level that passes. No part of the confidences may have seen these labels."""
    levels = candidate_levels(confidences)
    given = [right[confidences > past_rounding(level)] for level in levels]
    passed = certify([(~one).sum() for one in given], list(map(len, given)), target, confidence)
    level = min((level for level, ok in zip(levels, passed, strict=True) if ok), default=None)
    return Promise(
        target=float(target),
        confidence=float(confidence),
        level=level,
        questions=len(right),
        answer_rate=0.0 if level is None else float((confidences > past_rounding(level)).mean()),
    )


def answers_needed(target: float, confidence: float) -> int:
    """The fewest answers that can pass the test. Refuses shares that are not between 0 and 1."""
    each = 1 - (1 - as_decimal("confidence", confidence)) / CANDIDATES
    return episodes_needed(float(as_decimal("target", target)), float(each))
