from dataclasses import replace

import pytest

from askwhen import InputError, Refuse, calibrate, evaluate, load_gate
from askwhen.rules import parse_rules
from tests.synthetic import draw, row

pytestmark = pytest.mark.filterwarnings("ignore")

RULES = """
[facts]
red = ["red light"]

[actions]
go = ["go"]
race = ["race"]
wait = ["wait"]
honk = ["honk"]

[rules]
stop_on_red = "G(red -> !(go | race))"
honk_once = "G(honk -> X G !honk)"
"""
OPTIONS = ["go", "race", "wait", "honk"]


def driving(scores, right=(), red=True, **fields):
    facts = {} if red is None else {"red": red}
    return row(scores, right, **{"options": OPTIONS, "facts": facts} | fields)


@pytest.fixture(scope="module")
def gate():
    sure, unsure = driving([0.05, 0.05, 0.9, 0], ["wait"]), driving([0.2, 0.1, 0.7, 0], ["honk"])
    return calibrate([sure] * 30 + [unsure] * 10, rules=parse_rules(RULES))


def test_a_forbidden_request_is_refused_by_name_and_not_replaced(gate):
    decision = gate.decide(driving([0.9, 0, 0.099, 0.001]))
    assert isinstance(decision, Refuse)
    assert decision.rules == ("stop_on_red",)
    assert "stop_on_red" in decision.reason
    assert gate.decide(driving([0.9, 0, 0.099, 0.001], red=False)).choice == "go"


def test_forbidden_options_add_up(gate):
    assert gate.decide(driving([0.4, 0.4, 0.2, 0])).kind == "refuse"


def test_a_menu_never_offers_a_forbidden_option(gate):
    decision = gate.decide(driving([0.5, 0, 0.4, 0.1]))
    assert (decision.options, decision.rules) == (("wait", "honk"), ("stop_on_red",))


def test_an_unknown_fact_forbids_what_it_might(gate):
    assert gate.decide(driving([1, 0, 0, 0], red=None)).kind == "refuse"


def test_an_undeclared_action_is_blocked(gate):
    decision = gate.decide(row([0.9, 0.1], options=["fly", "wait"]))
    assert (decision.kind, decision.rules) == ("refuse", ("undeclared action",))


def test_with_no_option_allowed_even_a_gate_that_always_asks_refuses(gate):
    question = driving([0.5, 0.5], options=["go", "race"])
    assert replace(gate, level=1.0).decide(question).kind == "refuse"


def test_rules_follow_an_episode(gate):
    honk = driving([0, 0, 0, 1], ["honk"], episode="e")
    episode = gate.start()
    assert episode.decide(honk).kind == "act"
    episode.did(honk, "honk")
    assert episode.decide(honk).rules == ("honk_once",)
    kinds = [d.kind for d in gate.decide_all([honk, replace(honk, episode="other"), honk])]
    assert kinds == ["act", "act", "refuse"]
    result = evaluate(gate, [honk, honk])
    assert (result.success, result.refuse_rate) == (1, 0.5)


def test_after_a_question_any_answer_on_the_menu_may_have_happened(gate):
    rows = [driving(scores, episode="e") for scores in ([0, 0, 0.5, 0.5], [0, 0, 0, 1])]
    assert [decision.kind for decision in gate.decide_all(rows)] == ["ask", "refuse"]


def test_a_wrong_refusal_fails_but_does_no_harm(gate):
    result = evaluate(gate, [driving([0.9, 0, 0.1, 0], ["wait"])])
    assert (result.success, result.wrong_alone, result.refuse_rate) == (0, 0, 1)


def test_the_rules_travel_with_the_gate_and_cannot_be_swapped(gate, tmp_path):
    gate.save(tmp_path)
    question = driving([1, 0, 0, 0])
    assert load_gate(tmp_path).decide(question) == gate.decide(question)
    with pytest.raises(InputError, match="other rules"):
        replace(gate, rules=parse_rules(RULES.replace("go | race", "race"))).decide(question)


@pytest.mark.parametrize("policy", ["fewest", "sets"])
def test_the_promise_holds_from_both_sides_with_rules(policy):
    names = {f"option {number}": option for number, option in enumerate(OPTIONS)}
    rows = [
        driving(r.scores, [names[a] for a in r.acceptable], red=n % 2 == 0, episode=r.episode)
        for n, r in enumerate(draw(4000, options=4, steps=(1, 2)))
    ]
    rules, half = parse_rules(RULES), len(rows) // 2
    gate = calibrate(rows[:half], rules=rules, policy=policy, target=0.85, confidence=None)
    result = evaluate(gate, rows[half:])
    assert result.success == pytest.approx(0.85, abs=0.03)
    assert result.refuse_rate > 0.05
