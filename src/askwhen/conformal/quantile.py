"""The one quantile behind the promises."""

import math
from bisect import bisect_right
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from askwhen.core.errors import InputError


def as_decimal(name: str, share: float) -> Fraction:
    """A share as it was typed: 0.55 is 11/20, which the nearest float is not."""
    if share is None or isinstance(share, str) or not 0 < share < 1:
        raise InputError(f"The {name} is {share!r}. Give a number between 0 and 1, such as 0.9.")
    return Fraction(str(share))


def rank(n: int, target: float, confidence: float | None = 0.95) -> int | None:
    """The k for which the k-th smallest of n levels keeps the promise; None if n is too small.

    On average (`confidence=None`), k = ceil((n + 1) * target). Otherwise k is the least rank whose
    coverage, which is Beta(k, n + 1 - k), falls below the target with probability at most
    1 - confidence (Vovk, 2012).
    """
    exact_target = as_decimal("target", target)
    if confidence is None:
        k = math.ceil((n + 1) * exact_target)
    else:
        from scipy.special import betainc

        delta = float(1 - as_decimal("confidence", confidence))
        spare = bisect_right(
            range(1, n + 1), delta, key=lambda v: float(betainc(n + 1 - v, v, float(exact_target)))
        )
        k = n + 1 - spare
    return k if k <= n else None


def episodes_needed(target: float, confidence: float | None) -> int:
    """The least n that has a rank."""
    n = 1
    while rank(n, target, confidence) is None:
        n *= 2
    return bisect_right(range(n), False, key=lambda m: rank(m, target, confidence) is not None)


def threshold(levels: ArrayLike, target: float, confidence: float | None = 0.95) -> float:
    """The level that keeps the promise, from each calibration episode's least level.

    It is infinite if there are too few episodes, or too many that no level can save.
    """
    values = np.asarray(levels, dtype=float)
    if values.ndim != 1 or np.isnan(values).any():
        raise InputError("The levels must be one number for each episode, and none may be NaN.")
    k = rank(len(values), target, confidence)
    return math.inf if k is None else float(np.partition(values, k - 1)[k - 1])
