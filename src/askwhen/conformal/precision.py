"""Learn-then-Test (Angelopoulos et al., 2021), for a risk that is not monotone in the level."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from askwhen.conformal.quantile import as_decimal
from askwhen.core.errors import InputError

CANDIDATES = 10


def candidate_levels(confidences: ArrayLike) -> list[float]:
    """Levels above which all of the episodes lie, then nine tenths, and so on down to one tenth.

    They are order statistics, so they suit any scorer's scale. Given such a level, the episodes
    above it are still independent draws, which is all that the binomial test needs.
    """
    ordered = np.sort(np.asarray(confidences, dtype=float))
    return [0.0] + [float(ordered[len(ordered) * i // CANDIDATES]) for i in range(1, CANDIDATES)]


def certify(
    wrong: ArrayLike, acted: ArrayLike, target: float, confidence: float = 0.95
) -> NDArray[np.bool_]:
    """Which of m candidates are right in at least `target` of the episodes in which they act.

    Candidate i acted in `acted[i]` episodes and was wrong in `wrong[i]` of them. It passes if
    P(Binomial(acted, 1 - target) <= wrong) <= (1 - confidence) / m, so that with the given
    confidence all that pass keep the promise.
    """
    from scipy.special import bdtr

    errors, trials = np.asarray(wrong, dtype=int), np.asarray(acted, dtype=int)
    if errors.shape != trials.shape or not np.all((errors >= 0) & (errors <= trials)):
        raise InputError("Give two counts for each candidate, with 0 <= wrong <= acted.")
    risk = float(1 - as_decimal("target", target))
    delta = float(1 - as_decimal("confidence", confidence))
    return np.asarray(bdtr(errors, trials, risk) * errors.size <= delta)
