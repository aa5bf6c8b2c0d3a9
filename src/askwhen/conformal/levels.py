"""The least level of caution from which on a step succeeds."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from askwhen.core.errors import InputError

Floats = NDArray[np.float64]


def least_levels(
    probabilities: ArrayLike,
    acceptable: ArrayLike,
    *,
    policy: str = "fewest",
    menu: int = 5,
    none: ArrayLike | None = None,
) -> Floats:
    """The level r that each step needs, from arrays of shape (steps, options).

    `acceptable` is boolean. `none` is each step's probability of "none of these", or NaN where it
    was not scored. Of tied options, the one in the earlier column ranks higher.

    Under `sets`, r = 1 - p(best acceptable answer), or infinity if that answer has no score.
    Under `fewest`, r is 0 if the top option is acceptable, the best acceptable option's rank if
    that is past the menu, and otherwise the top option's probability.
    """
    p = np.asarray(probabilities, dtype=float)
    right = np.asarray(acceptable)
    if p.ndim != 2 or not p.shape[1] or right.shape != p.shape or right.dtype != bool:
        raise InputError("Give probabilities and a boolean mask, both of shape (steps, options).")
    if p.size and not 0 <= p.min() <= p.max() <= 1:
        raise InputError("Every probability must lie between 0 and 1, and none may be NaN.")
    p_none = np.full(len(p), np.nan) if none is None else np.asarray(none, dtype=float)

    steps = np.arange(len(p))
    best = np.where(right, p, -1.0).argmax(axis=1)
    answerable, p_best = right[steps, best], p[steps, best]
    if policy == "sets":
        levels: Floats = 1 - np.where(answerable, p_best, p_none)
        levels[np.isnan(levels)] = np.inf
        return levels
    if policy != "fewest":
        raise InputError(f"{policy!r} has no least level. Use 'fewest' or 'sets'.")

    top = p.argmax(axis=1)
    p_top = p[steps, top]
    levels = np.where(right[steps, top] | (p_none >= p_top), 0.0, p_top)
    if p.shape[1] > menu:
        doubtful = np.flatnonzero(answerable & (best != top))
        rows, bar = p[doubtful], p_best[doubtful, None]
        earlier = np.arange(p.shape[1]) < best[doubtful, None]
        ranks = 1 + ((rows > bar) | ((rows == bar) & earlier)).sum(axis=1)
        levels[doubtful[ranks > menu]] = ranks[ranks > menu]
    return levels
