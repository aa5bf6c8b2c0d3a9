import math
import random
import warnings
from pathlib import Path

import pytest

import askwhen
from askwhen import Act, Ask, InputError, ModelError, Refuse
from askwhen.loop import plan_scores
from askwhen.loop.plan_scores import PlanExample, calibrate_plans
from askwhen.rules import parse_rules

RULES = parse_rules('[actions]\nwait = []\nhonk = []\n[rules]\nquiet = "G !honk"')


def stated(plan, given):
    """The belief is written in the plan, as its last word."""
    return float(plan.split()[-1]) if plan.startswith("Guess") else {"wait": 0.0, "honk": 1.0}[plan]


def guesses(*pairs):
    return [PlanExample(plan=f"Guess {belief}", passes=passes) for belief, passes in pairs]


class FakeModel:
    def __init__(self, masses):
        self.masses, self.prompts = masses, []

    def first_tokens(self, prompts, words):
        self.prompts += prompts
        return [[self.masses.get(word) for word in words] for _ in prompts]


@pytest.fixture(scope="module")
def gate():
    return calibrate_plans(RULES, guesses(*[(0.9, True), (0.1, False)] * 80), model=stated)


def test_a_proof_outranks_the_score(gate):
    assert isinstance(gate.decide("wait"), Act)
    refusal = gate.decide("honk", trust_score=True)
    assert isinstance(refusal, Refuse)
    assert refusal.rules == ("quiet",)


def test_an_unknown_plan_asks_unless_its_score_is_trusted_and_high(gate):
    assert gate.decide("Guess 0.95").doubt == "plan"
    assert isinstance(gate.decide("Guess 0.95", trust_score=True), Act)
    assert isinstance(gate.decide("Guess 0.1", trust_score=True), Ask)


@pytest.mark.parametrize("kind", [str, Path])
def test_the_examples_may_be_a_path(tmp_path, kind):
    path = tmp_path / "plans.jsonl"
    path.write_text('{"plan": "Guess 0.9", "passes": true}\n{"plan": "Guess 0.2", "passes": true}')
    gate = askwhen.calibrate_plans(RULES, kind(path), model=stated, method="paper")
    assert gate.score("Guess 0.55") == (0.5, False)


def test_the_papers_score_is_the_share_of_passing_plans_with_less_doubt():
    examples = guesses((0.9, True), (0.8, True), (0.6, True), (0.2, True), (0.99, False))
    gate = calibrate_plans(RULES, examples, model=stated, method="paper")
    assert gate.score("Guess 0.55") == (0.75, True)
    assert gate.score("Guess 0.45") == (0.75, False)
    assert gate.score("Guess 0.85") == (1.0, True)


def test_precise_bounds_the_share_of_accepted_plans_that_are_bad(monkeypatch):
    """A plan with belief c is good with probability sqrt(c), so the true precision is known."""
    monkeypatch.setattr(plan_scores, "check", lambda *_, **__: type("V", (), {"status": "unknown"}))
    rng, short, acting = random.Random(0), 0, 0
    for _ in range(200):
        pairs = [(c, rng.random() < math.sqrt(c)) for c in (rng.random() for _ in range(300))]
        with warnings.catch_warnings(action="ignore"):
            gate = calibrate_plans(RULES, guesses(*pairs), model=stated, target=0.8)
        accepted = [c / 200 for c in range(200) if gate.score(f"Guess {c / 200}")[1]]
        acting += bool(accepted)
        short += bool(accepted) and sum(map(math.sqrt, accepted)) / len(accepted) < 0.8
    assert short <= 0.05 * 200
    assert acting > 100


def test_a_useless_score_accepts_nothing_and_says_so():
    with pytest.warns(UserWarning, match="accepts none"):
        gate = calibrate_plans(RULES, guesses(*[(0.9, True), (0.9, False)] * 50), model=stated)
    assert isinstance(gate.decide("Guess 1.0", trust_score=True), Ask)


def test_a_model_is_shown_the_rules_and_the_plan_and_yes_is_weighed_against_no():
    model = FakeModel({"Y": 0.2, "Yes": 0.1, "N": 0.1})
    gate = calibrate_plans(RULES, [PlanExample(plan="wait")] * 80, model=model)
    assert gate.score("Fly {home}")[0] == pytest.approx(0.75)
    assert "you do not honk" in model.prompts[-1].system
    assert "Fly {home}" in model.prompts[-1].text


@pytest.mark.parametrize("model", [lambda *_: math.nan, FakeModel({"Y": 0.001})])
def test_a_failed_model_decides_nothing(model):
    with pytest.raises(ModelError):
        calibrate_plans(RULES, [PlanExample(plan="wait")], model=model)


def test_calibration_needs_a_plan_that_passes():
    with pytest.raises(InputError, match="known to pass"):
        calibrate_plans(RULES, [PlanExample(plan="honk"), PlanExample(plan="fly")], model=stated)


def test_repeats_that_differ_by_rounding_do_not_vouch_for_the_plans_above_them():
    repeats = [(0.6 + number * 1e-9, True) for number in range(355)]
    surer = [(0.9, number % 20 > 2) for number in range(100)]
    with pytest.warns(UserWarning, match="accepts none"):
        gate = calibrate_plans(RULES, guesses(*[(0.5, False)] * 45, *repeats, *surer), model=stated)
    assert gate.score("Guess 0.9") == (0.9, False)


@pytest.mark.parametrize(
    ("chance", "least_acting"),
    [
        (math.sqrt, 0.5),
        (lambda c: 0.895, 0),
        (lambda c: 0.895 if c > 0.8 else 0.97 if c > 0.5 else 0.6, 0),
        (lambda c: 0.99 if c > 0.8 else 0.85, 0.9),
    ],
    ids=["rising", "just short everywhere", "worse at the top", "just short below the top"],
)
def test_levels_tried_in_sequence_keep_the_target(chance, least_acting):
    rng, short, acting = random.Random(0), 0, 0
    for _ in range(400):
        scores = [rng.random() for _ in range(800)]
        good = [rng.random() < chance(score) for score in scores]
        if (level := plan_scores.level_in_sequence(scores, good, 0.9, 0.95)) is not None:
            acting += 1
            short += sum(chance(level + (1 - level) * (n + 0.5) / 200) for n in range(200)) < 180
    assert short <= 0.05 * 400
    assert acting >= least_acting * 400


def test_a_sequence_needs_29_good_plans_where_the_deciles_need_51():
    def level(method, count):
        return method([0.95] * count, [True] * count, 0.9, 0.95)

    assert [level(plan_scores.level_in_sequence, count) for count in (28, 29)] == [None, 0]
    assert [level(plan_scores.level_among_deciles, count) for count in (50, 51)] == [None, 0]
