import pytest

from askwhen import calibrate, score
from tests.synthetic import draw

pytestmark = pytest.mark.filterwarnings("ignore")


class Doubting:
    fingerprint, scores_none = "doubting", True

    def score(self, questions):
        return [[*(q.scores or q.views[-1].scores), 0.3] for q in questions]


@pytest.mark.parametrize("views", [0, 3])
@pytest.mark.parametrize("policy", ["fewest", "sets"])
def test_scored_rows_give_the_same_gate_without_the_model(policy, views):
    rows = draw(100, none=0.2, views=views)
    gate = calibrate(rows, scorer=Doubting(), policy=policy, target=0.7)
    scored = score(gate, rows)
    assert scored[0].options[-1] == "none of these"
    again = calibrate(scored, policy=policy, target=0.7)
    assert (again.level, again.expected) == (gate.level, gate.expected)
