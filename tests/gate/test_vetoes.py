"""What a veto does to a decision, whatever raised it, and absolute scores."""

from dataclasses import replace

import numpy as np
import pytest

from askwhen import (
    Act,
    Ask,
    Example,
    InputError,
    ModelError,
    Question,
    calibrate,
    evaluate,
    load_gate,
    read_examples,
    score,
    write_examples,
)
from askwhen.cli.main import main
from askwhen.rules import parse_rules
from tests.gate.test_rules import RULES, driving
from tests.synthetic import draw, row

pytestmark = pytest.mark.filterwarnings("ignore")
POLICIES = ["fewest", "sets", "precise"]


def sure_gate(policy="fewest", **settings):
    return calibrate([row([0.9, 0.1], "a", id=n) for n in range(60)], policy=policy, **settings)


def not_b(question, option):
    return "b is 'fragile'" if option == "b" else None


def not_the_first(question, option):
    return option == "option 0"


@pytest.mark.parametrize("policy", POLICIES)
def test_a_vetoed_row_asks_and_says_why(policy):
    gate = sure_gate(policy)
    assert isinstance(gate.decide(row([0.99, 0.01])), Act)
    ask = gate.decide(row([0.99, 0.01], veto="the floor is wet"))
    assert (ask.veto, ask.options[0]) == ("the floor is wet", "a")
    assert "the floor is wet" in ask.reason


@pytest.mark.parametrize("options", [["hold", "Hold."], ["set 5 mW", "set 5 MW"]])
def test_listed_options_that_look_alike_are_not_taken_for_a_lone_one(options):
    decision = sure_gate().decide(replace(row([0.01, 0.99]), options=options))
    assert isinstance(decision, Act)
    assert decision.choice == options[1]


@pytest.mark.parametrize("policy", POLICIES)
def test_a_lone_option_is_acted_on_only_with_an_absolute_score(policy):
    assert "only option" in sure_gate(policy).decide(row([1])).veto
    gate = calibrate([row([0.9], "a", absolute=True, id=n) for n in range(60)], policy=policy)
    assert gate.decide(row([0.95], absolute=True)).probabilities == {"a": 0.95}
    assert isinstance(gate.decide(row([0.95], absolute=True)), Act)
    for unfit in (row([0.1], absolute=True), row([0], absolute=True), row([0.95, 0.05])):
        assert isinstance(gate.decide(unfit), Ask)


def test_a_lone_option_that_is_forbidden_is_refused():
    gate = calibrate(
        [driving([0.05, 0.05, 0.9, 0], ["wait"], id=n) for n in range(30)], rules=parse_rules(RULES)
    )
    assert gate.decide(replace(driving([1, 0, 0, 0]), options=["go"], scores=[1])).kind == "refuse"


def test_a_scorer_may_be_absolute():
    class Chances:
        fingerprint, absolute = "chances", True

        def score(self, questions):
            return [question.scores for question in questions]

    gate = sure_gate(scorer=Chances())
    assert gate.decide(row([0.9, 0.8])).probabilities == {"a": 0.9, "b": 0.8}
    assert isinstance(gate.decide(row([0.02, 0.0])), Ask)
    with pytest.raises(ModelError):
        gate.decide(row([2, 1]))


def test_your_own_veto_is_calibrated_with_the_gate_and_needed_again(tmp_path):
    gate = sure_gate(vetoes=[not_b])
    assert gate.identity != sure_gate().identity
    gate.save(tmp_path)
    with pytest.raises(InputError, match="--veto"):
        load_gate(tmp_path)
    loaded = load_gate(tmp_path, vetoes=[not_b])
    assert loaded.identity == gate.identity
    assert [loaded.decide(row(s)).kind for s in ([0.9, 0.1], [0.1, 0.9])] == ["act", "ask"]
    rows = [row([0.1, 0.9], "b"), *[row([0.8, 0.2], "a")] * 3]
    assert evaluate(loaded, rows).vetoes == {"b is …": 0.25}


def test_a_veto_that_fails_decides_nothing():
    gate = sure_gate(vetoes=[lambda question, option: {"a": None}[option]])
    with pytest.raises(ModelError, match="veto"):
        gate.decide(row([0.1, 0.9]))


def test_scored_rows_carry_their_vetoes(tmp_path):
    rows = draw(200, sharpness=0.1)
    gate = calibrate(rows, vetoes=[not_the_first], target=0.7)
    write_examples(score(gate, rows), tmp_path / "scored.csv")
    scored = read_examples(tmp_path / "scored.csv")
    again = calibrate(scored, target=0.7)
    assert [d.kind for d in again.decide_all(scored)] == [d.kind for d in gate.decide_all(rows)]
    assert 10 < sum(bool(one.veto) for one in scored) < 100


def test_a_step_past_the_longest_task_asks_unless_tasks_were_single_steps():
    def kinds(gate):
        return [d.kind for d in gate.decide_all([row([0.9, 0.1], episode="e")] * 4)]

    tasks = [row([0.9, 0.1], "a", id=n, episode=n // 2) for n in range(80)]
    assert kinds(calibrate(tasks)) == ["act", "act", "ask", "ask"]
    assert kinds(sure_gate()) == ["act"] * 4


def test_far_more_options_than_were_calibrated_ask(tmp_path):
    sure_gate().save(tmp_path)
    gate = load_gate(tmp_path)
    assert isinstance(gate.decide(row([9, 1, 0, 0])), Act)
    assert "8 options" in gate.decide(row([9, 1, 0, 0, 0, 0, 0, 0])).veto


def absolute_rows(count, seed):
    rng = np.random.default_rng(seed)
    chances = rng.beta(3, 1, count)
    return [row([p], "a" * int(rng.random() < p), absolute=True) for p in chances]


@pytest.mark.parametrize(
    ("make", "vetoes", "policy"),
    [
        (lambda count, seed: draw(count, seed=seed), [not_the_first], "fewest"),
        (lambda count, seed: draw(count, seed=seed), [not_the_first], "sets"),
        (absolute_rows, [], "fewest"),
    ],
)
def test_the_promise_holds_from_both_sides_in_played_decisions(make, vetoes, policy):
    test, success = make(400, 10_000), []
    for seed in range(120):
        gate = calibrate(make(19, seed), vetoes=vetoes, target=0.85, confidence=None, policy=policy)
        for one, decision in zip(test, gate.decide_all(test), strict=True):
            offered = decision.options if isinstance(decision, Ask) else [decision.choice]
            declined = isinstance(decision, Ask) and not one.acceptable
            success.append(declined or not set(offered).isdisjoint(one.acceptable))
    # One rank either way would move it by 0.05.
    assert np.mean(success) == pytest.approx(0.85, abs=0.035)


def by_name(question):
    return [10.0 ** (option in question.instruction) for option in question.options]


def test_a_fixed_list_of_options_stays_with_the_gate(tmp_path, capsys):
    (tmp_path / "options.txt").write_text("\ufefftea\r\n\r\n coffee \r\n", encoding="utf-8")
    lines = [f"{n} {drink},{drink.upper()}" for n in range(20) for drink in ("tea", "coffee")]
    (tmp_path / "rows.csv").write_text("\n".join(["instruction,acceptable", *lines]))
    files = [tmp_path / "rows.csv", "--options", tmp_path / "options.txt", "-o", tmp_path / "gate"]
    assert not main(["calibrate", *map(str, files), "--model", f"python:{__name__}:by_name"])
    gate = load_gate(tmp_path / "gate", scorer=by_name)
    assert gate.decide(Question(instruction="some coffee")).choice == "coffee"
    assert gate.decide(Question(instruction="milk", options=["milk", "oil"])).choice == "milk"
    with pytest.raises(InputError, match="'juice' is not among the options"):
        evaluate(gate, [Example(instruction="juice", acceptable=["juice"])])
