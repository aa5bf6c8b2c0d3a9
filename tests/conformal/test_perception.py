import numpy as np
import pytest
from scipy.stats import ecdf

from askwhen.conformal.perception import perception_scores
from askwhen.core.errors import InputError


def test_the_score_agrees_with_scipys_empirical_distribution():
    rng = np.random.default_rng(0)
    calibration, images = rng.beta(2, 1, 200), rng.dirichlet([1] * 4, (5, 30))
    expected = ecdf(1 - calibration).cdf.evaluate(1 - np.sort(images)[..., -2])
    assert perception_scores(images, calibration) == pytest.approx(expected)


def test_a_tie_counts_towards_the_score():
    assert perception_scores([[0.7, 0.3]], [0.1, 0.3, 0.9, 0.9]) == [0.75]


def test_a_flat_softmax_passes_the_papers_threshold():
    assert perception_scores([0.1] * 10, [0.95] * 92 + [0.05] * 8) == 0.92


@pytest.mark.parametrize(
    ("images", "calibration"),
    [([[1.0]], [0.5]), ([[0.5, 0.5]], []), ([[np.nan, 0.5]], [0.5]), ([[3, -1]], [0.5])],
)
def test_what_is_not_probabilities_is_refused(images, calibration):
    with pytest.raises(InputError):
        perception_scores(images, calibration)
