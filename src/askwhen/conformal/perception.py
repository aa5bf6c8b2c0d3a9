"""The perception score of Bhatt et al. (2025), arXiv 2411.01639."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from askwhen.core.errors import InputError


def perception_scores(probabilities: ArrayLike, calibration: ArrayLike) -> NDArray[np.float64]:
    """F(1 - the second-largest probability) for each image, with labels along the last axis.

    `calibration` holds the probability that each calibration image gave its true label, and F is
    the empirical distribution of one minus that. The paper trusts an image that scores 0.7. The
    score bounds nothing for a single image: a flat softmax over many labels scores high.
    """
    rows = np.asarray(probabilities, np.float64)
    of_truth = np.sort(np.asarray(calibration, np.float64))
    if rows.ndim == 0 or rows.shape[-1] < 2 or of_truth.ndim != 1 or not of_truth.size:
        raise InputError(
            "the perception score needs two or more labels for each image, and one probability "
            "for each calibration image."
        )
    if not all(((values >= 0) & (values <= 1)).all() for values in (rows, of_truth)):
        raise InputError("a probability is NaN, or outside 0 to 1. Apply a softmax to logits.")
    second = np.sort(rows, axis=-1)[..., -2]
    # 1 - p <= 1 - second is tested as p >= second, so that rounding makes no false ties.
    below = np.searchsorted(of_truth, second, side="left")
    return np.asarray((of_truth.size - below) / of_truth.size, np.float64)
