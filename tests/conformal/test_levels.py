import math

import numpy as np
import pytest

from askwhen import InputError
from askwhen.conformal import least_levels, threshold
from tests.needs import need_modules

P = [0.4, 0.3, 0.2, 0.1]


@pytest.mark.parametrize(
    ("right", "none", "fewest", "sets"),
    [
        ([0], None, 0, 0.6),
        ([1], None, 0.4, 0.7),
        ([3], None, 4, 0.9),
        ([2, 3], None, 3, 0.8),
        ([], None, 0.4, math.inf),
        ([], 0.25, 0.4, 0.75),
        ([], 0.4, 0, 0.6),
        ([1], 0.5, 0, 0.7),
        ([3], 0.5, 4, 0.9),
    ],
)
def test_each_kind_of_step_needs_its_level(right, none, fewest, sets):
    mask = [[index in right for index in range(4)]]
    settings = {"menu": 2, "none": None if none is None else [none]}
    assert least_levels([P], mask, policy="fewest", **settings) == pytest.approx([fewest])
    assert least_levels([P], mask, policy="sets", **settings) == pytest.approx([sets])


def test_tied_options_rank_by_column():
    levels = least_levels([[0.25] * 4] * 4, np.eye(4, dtype=bool), menu=2)
    assert levels.tolist() == [0, 0.25, 3, 4]


@pytest.mark.parametrize("p", [[math.nan, 0.5], [-0.1, 0.5], [2, 0.5]])
def test_numbers_that_are_no_probabilities_are_refused(p):
    with pytest.raises(InputError, match="between 0 and 1"):
        least_levels([p], [[True, False]])


@pytest.mark.parametrize("target", [0.5, 0.8, 0.9])
def test_sets_are_those_of_crepes(target):
    need_modules("crepes")
    from crepes import ConformalClassifier

    rng = np.random.default_rng(0)
    p, new = rng.dirichlet([0.5] * 5, size=(2, 400))
    right = np.array([rng.multinomial(1, row) for row in p], dtype=bool)
    level = threshold(least_levels(p, right, policy="sets"), target, None)

    peer = ConformalClassifier().fit(1 - p[right])
    p_values = peer.predict_p(1 - new, smoothing=False)
    assert np.array_equal(1 - new <= level, p_values > 1 - target)
