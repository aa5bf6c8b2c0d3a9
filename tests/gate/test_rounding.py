"""A model's scores move a little with its batch, which must not flip the requests at the level."""

import numpy as np
import pytest

from askwhen import Example, Question, calibrate
from askwhen.confidence.promise import promise_from

pytestmark = pytest.mark.filterwarnings("ignore")
OPTIONS = ["left()", "right()"]


def repeats():
    """Half of the requests are one and the same, and its top option is wrong in half of those."""
    kinds = [([0.99, 0.01], "left()")] * 2 + [([0.6, 0.4], answer) for answer in OPTIONS]
    return [
        Example(id=str(number), instruction="Turn", options=OPTIONS, scores=p, acceptable=[right])
        for number, (p, right) in enumerate(kinds * 100)
    ]


@pytest.mark.parametrize("policy", ["fewest", "sets", "dialogue"])
@pytest.mark.parametrize(("shift", "kind"), [(3e-6, "ask"), (-3e-6, "ask"), (1e-3, "act")])
def test_only_a_real_difference_takes_a_request_past_the_level(policy, shift, kind):
    gate = calibrate(repeats(), policy=policy)
    question = Question(instruction="Turn", options=OPTIONS, scores=[0.6 + shift, 0.4 - shift])
    assert gate.level == pytest.approx(0.6)
    assert gate.decide(question).kind == kind


def padded():
    """Repeats that are right, and differ by rounding, below surer requests that err too often."""
    repeats = [(0.6 + number * 1e-9, True) for number in range(710)]
    return [(0.55, False)] * 90 + repeats + [(0.9, number % 20 > 2) for number in range(200)]


@pytest.mark.parametrize("steps", [1, 2], ids=["as arrays", "one by one"])
def test_precise_counts_no_request_as_acted_on_that_the_gate_would_ask_about(steps):
    rows = [
        Example(
            id=f"{number}-{step}",
            episode=str(number) if steps > 1 else None,
            instruction="Turn",
            options=OPTIONS,
            scores=[top, 1 - top],
            acceptable=[OPTIONS[not right]],
        )
        for number, (top, right) in enumerate(padded())
        for step in range(steps)
    ]
    gate = calibrate(rows, policy="precise", target=0.9)
    assert (
        gate.decide(Question(instruction="Turn", options=OPTIONS, scores=[0.9, 0.1])).kind == "ask"
    )


def test_nor_does_the_promise_of_a_confidence():
    confidences, right = map(np.array, zip(*padded(), strict=True))
    assert promise_from(confidences, right, 0.9, 0.95).level is None
