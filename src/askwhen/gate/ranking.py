"""From a scorer's numbers to the answers that a gate can give, likeliest first."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from askwhen.core.question import NONE_OF_THESE, is_none_of_these

REFUSE = -1


class Ranking(NamedTuple):
    """One look at one question.

    An answer is an option's index, or REFUSE for all the forbidden options together. "None of
    these" is on every menu, so it takes no place here: `none` is its probability, if it has one.
    `rules` are those that forbid the likeliest forbidden option.
    """

    answers: Sequence[int]
    probabilities: Sequence[float]
    none: float | None
    rules: tuple[str, ...]
    by_option: Mapping[str, float]

    @property
    def confidence(self) -> float:
        """The top answer's probability, or 0 if "none of these" is as likely."""
        if not self.answers or (self.none is not None and self.none >= self.probabilities[0]):
            return 0.0
        return self.probabilities[0]

    @property
    def must_refuse(self) -> bool:
        """Whether the rules allow no option at all."""
        return len(self.answers) == 1 and self.answers[0] == REFUSE


def rank_answers(
    options: Sequence[str], scores: Sequence[float], forbidden: Mapping[int, tuple[str, ...]]
) -> Ranking:
    """`scores` has one number for each option, and may end with one for "none of these"."""
    total = math.fsum(scores)
    # Dividing by a sum that is 1 but for rounding would break ties between rows.
    p = [min(s, 1.0) for s in scores] if abs(total - 1) < 1e-6 else [s / total for s in scores]
    by_option = dict(zip(options, p, strict=False))
    nones = p[len(options) :]
    allowed, blocked = [], []
    for index, option in enumerate(options):
        # Ties are ordered by text, which knows nothing of the labels or of the options' order.
        entry = (-p[index], option, index)
        if is_none_of_these(option):
            nones.append(p[index])
        elif index in forbidden:
            blocked.append(entry)
        else:
            allowed.append(entry)
    none = min(math.fsum(nones), 1.0) if nones else None
    if none is not None and len(p) > len(options):
        by_option[NONE_OF_THESE] = none

    rules: tuple[str, ...] = ()
    if blocked:
        rules = forbidden[min(blocked)[2]]
        if not allowed:
            return Ranking([REFUSE], [1.0], None, rules, by_option)
        # Dropping the forbidden options instead would make the next best one look certain.
        allowed.append((max(math.fsum(entry[0] for entry in blocked), -1.0), "", REFUSE))
    allowed.sort()
    return Ranking([e[2] for e in allowed], [-e[0] for e in allowed], none, rules, by_option)
