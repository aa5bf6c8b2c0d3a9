import json
import os
import random
import shutil
import subprocess

import pytest

from askwhen import InputError
from askwhen.rules import holds
from askwhen.rules.automaton import Automaton
from askwhen.rules.obligations import may_end
from askwhen.rules.syntax import parse
from tests.needs import need
from tests.rules import drawn

BITS = {"red": 1, "go": 2, "wait": 4, "person": 8}

SPOT = """
import json, sys, spot

def holds(formula, trace):
    ticks = [" & ".join(["alive"] + [n if n in step else "!" + n for n in NAMES]) for step in trace]
    end = " & ".join("!" + n for n in ["alive", *NAMES])
    word = spot.parse_word("; ".join([*ticks, "cycle{" + end + "}"]))
    return spot.translate(spot.from_ltlf(formula), "any", "low").intersects(word.as_automaton())

NAMES, cases = json.load(sys.stdin)
print(json.dumps([holds(*case) for case in cases]))
"""


def accepted(formula, trace):
    automaton = Automaton(parse(formula), BITS)
    state = automaton.start
    for step in trace:
        true = sum(BITS[name] for name in step)
        [(_, state)] = automaton.moves(state, None, (true, ~true))
    return may_end(state)


def random_cases(count, shortest, **options):
    rng = random.Random(0)
    for _ in range(count):
        trace = [rng.sample(list(BITS), rng.randrange(4)) for _ in range(rng.randint(shortest, 7))]
        yield drawn.formula(rng, list(BITS), 3, **options), trace


def test_every_recorded_case_gets_its_verdict_directly_and_by_automaton(shared_data):
    cases = [
        json.loads(line) for line in (shared_data / "ltlf/cases.jsonl").read_text().splitlines()
    ]
    assert len(cases) == 1500
    for case in cases:
        assert holds(case["formula"], case["trace"]) == case["holds"], case
        assert accepted(case["formula"], case["trace"]) == case["holds"], case


def test_the_automaton_agrees_with_the_definition_on_counting_and_on_empty_traces():
    for formula, trace in random_cases(1500, 0):
        assert accepted(formula, trace) == holds(formula, trace), (formula, trace)


def test_random_formulas_agree_with_spot():
    tool = shutil.which("ltlfilt", path=os.environ.get("ASKWHEN_SPOT"))
    need(tool, "Spot, with its bin folder in ASKWHEN_SPOT or PATH")
    cases = list(random_cases(600, 1, counting=False))
    spelled = [
        (text.replace("F[<=1]", "F[0:1!]").replace("F[<=2]", "F[0:2!]").replace("<=", "0:"), trace)
        for text, trace in cases
    ]
    python = shutil.which("python3", path=os.path.dirname(tool))  # noqa: PTH120
    reply = subprocess.check_output(
        [python, "-c", SPOT], input=json.dumps([list(BITS), spelled]), text=True
    )
    expected = json.loads(reply)
    assert 150 < sum(expected) < 450
    assert [holds(*case) for case in cases] == expected
    assert [accepted(*case) for case in cases] == expected


@pytest.mark.parametrize(("formula", "kept"), [("G a", True), ("F a", False), ("G F a", True)])
def test_an_empty_trace_keeps_always_and_breaks_eventually(formula, kept):
    assert holds(formula, []) is kept


def test_counting_operators_count():
    assert holds("at_most(2, a)", [["a"], [], ["a"]])
    assert not holds("at_most(2, a)", [["a"], ["a"], [], ["a"]])
    assert holds("F[<=2] a", [[], [], ["a"]])
    assert not holds("F[<=2] a", [[], [], [], ["a"]])


def test_a_deadline_needs_a_state_for_each_step_and_no_more():
    automaton = Automaton(parse("G(red -> F[<=200] go)"), BITS)
    states = [automaton.start]
    for state in states:
        states += set(automaton.successors(state)) - set(states)
    assert len(states) <= 203


def test_names_may_take_arguments_and_start_like_operators():
    assert holds("GF Go & put(red block,bowl)", [{"Go", "put(red block, bowl)"}])


@pytest.mark.parametrize(
    ("formula", "column"), [("G(a -> )", 8), ("a b", 3), ("G(a", 4), ("a $ b", 3), ("", 1)]
)
def test_a_syntax_error_points_at_its_column(formula, column):
    with pytest.raises(InputError, match=f"column {column}:") as caught:
        holds(formula, [])
    assert str(caught.value).splitlines()[2] == " " * (column + 3) + "^"


@pytest.mark.parametrize("formula", ["!" * 5000 + "a", "a & " * 5000 + "a", "F[<=5000] a"])
def test_a_formula_past_a_limit_is_refused(formula):
    with pytest.raises(InputError, match=r"limit|deep|range"):
        holds(formula, [])


def test_nesting_up_to_the_limit_is_read():
    assert holds("X " * 18 + "(a | " * 30 + "a" + ")" * 30, [[]])
    with pytest.raises(InputError, match="deep"):
        holds("(" * 2000 + "a" + ")" * 2000, [[]])


def test_a_step_given_as_text_is_refused_rather_than_searched():
    with pytest.raises(InputError, match="collection of names"):
        holds("red", ["bored"])
