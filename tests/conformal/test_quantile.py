import math

import numpy as np
import pytest
from scipy.stats import beta

from askwhen import InputError
from askwhen.conformal import certify, rank, threshold
from askwhen.conformal.interval import interval
from askwhen.conformal.quantile import episodes_needed

LARGEST_V = {100: (15, 7, 4, 1), 200: (36, 19, 11, 4), 400: (80, 44, 27, 11)}


@pytest.mark.parametrize("n", LARGEST_V)
def test_rank_with_confidence_matches_the_known_table(n):
    assert tuple(n + 1 - rank(n, t, 0.99) for t in (0.75, 0.85, 0.9, 0.95)) == LARGEST_V[n]


@pytest.mark.parametrize("n", [29, 57, 333, 10_000])
def test_rank_with_confidence_is_the_least_that_keeps_the_promise(n):
    k = rank(n, 0.9, 0.95)
    assert beta.ppf(0.05, k, n + 1 - k) >= 0.9 > beta.ppf(0.05, k - 1, n + 2 - k)


def test_rank_on_average_reads_the_target_as_a_decimal():
    assert [rank(99, percent / 100, None) for percent in range(1, 100)] == list(range(1, 100))
    assert rank(99, np.float64(0.55), None) == 55


@pytest.mark.parametrize(("confidence", "needed"), [(0.95, 29), (None, 9)])
def test_too_few_episodes_have_no_rank(confidence, needed):
    assert episodes_needed(0.9, confidence) == needed
    assert rank(needed, 0.9, confidence) == needed
    assert threshold([0.5] * (needed - 1), 0.9, confidence) == math.inf


@pytest.mark.parametrize("target", [0, 1, 90, -0.1, math.nan])
def test_a_target_outside_zero_to_one_is_refused(target):
    with pytest.raises(InputError, match="between 0 and 1"):
        rank(100, target)


def test_a_nan_level_is_refused():
    with pytest.raises(InputError, match="NaN"):
        threshold([0.1, math.nan] * 50, 0.5)


def test_certify_shares_delta_among_the_candidates():
    # 0.9 ** 29 = 0.047 and 0.9 ** 36 = 0.023
    assert certify([0], [29], 0.9).tolist() == [True]
    assert certify([0, 0], [29, 36], 0.9).tolist() == [False, True]
    assert certify([0], [0], 0.9).tolist() == [False]


def test_interval_is_clopper_pearson():
    assert interval(5, 10) == pytest.approx((0.187086, 0.812914), abs=1e-6)
    assert (interval(0, 10)[0], interval(10, 10)[1]) == (0, 1)
