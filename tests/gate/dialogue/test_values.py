"""Questions that give the values at hand, in place of options."""

from dataclasses import replace
from itertools import product

import pytest

from askwhen import Ask, Example, InputError, Question, calibrate, evaluate, score
from askwhen.gate.uncalibrated import init_gate
from askwhen.rules import parse_rules
from tests.gate.dialogue.scenes import TEXT, after, defined

pytestmark = pytest.mark.filterwarnings("ignore")

VERBS = [f"verb{n}" for n in range(10)]
MANY = [
    defined(verb, f"{verb} the {{object}} at {{place}}", object=TEXT, place=TEXT) for verb in VERBS
]
VALUES = {"object": [f"thing{n}" for n in range(50)], "place": [f"spot{n}" for n in range(30)]}
TIMER = defined(
    "timer", "set a timer for {minutes} minutes", minutes={"type": "integer", "maximum": 90}
)
NOTE = defined("write_note", text=TEXT)


class Overlap:
    """Scores by the words that an option shares with the request, and counts what it reads."""

    fingerprint = "overlap"
    read = 0

    def score(self, questions):
        self.read += sum(len(one.options) for one in questions)
        return [
            [1e4 ** len({*one.instruction.split()} & {*o.split()}) for o in one.options]
            for one in questions
        ]


def request(verb, thing, spot, *, says=None):
    call = {"name": f"verb{verb}", "arguments": {"object": f"thing{thing}", "place": f"spot{spot}"}}
    return Example(
        instruction=says or f"verb{verb} thing{thing} spot{spot}", values=VALUES, acceptable=[call]
    )


@pytest.fixture(scope="module")
def gate():
    rows = [request(n % 10, n, n) for n in range(30)]
    return replace(calibrate(rows, scorer=Overlap(), skills=MANY), level=0.7)


@pytest.fixture(scope="module")
def free():
    rows = [
        Example(
            id=n,
            instruction=f"a timer for {n} minutes",
            acceptable=[f"set a timer for {n} minutes"],
        )
        for n in range(1, 31)
    ]
    return replace(calibrate(rows, scorer=Overlap(), skills=[TIMER, NOTE]), level=0.7)


def test_fifteen_thousand_calls_are_scored_without_listing_them(gate):
    before = gate.scorer.read
    act = gate.decide(request(3, 41, 7))
    assert gate.scorer.read - before == 10 + 50 + 30 + 24
    assert act.choice == "verb3 the thing41 at spot7"
    assert act.call == {"name": "verb3", "arguments": {"object": "thing41", "place": "spot7"}}
    assert len(act.probabilities) == 15_000
    assert sum(p for _, p in act.probabilities.items()) == pytest.approx(1)
    assert act.probabilities[act.choice] > 0.7


def test_the_order_of_the_values_changes_nothing(gate):
    asked = request(3, 41, 7, says="verb3 thing41")
    backwards = replace(asked, values={name: listed[::-1] for name, listed in VALUES.items()})
    ask = gate.decide(asked)
    assert (ask.question, len(ask.options)) == ("Verb3 the thing41 where?", 15_000)
    assert gate.decide(backwards).values == ask.values
    assert "verb9 the thing0 at spot0" in ask.options


def test_the_least_likely_of_them_is_reached_by_picks_or_at_once_in_words(gate):
    asked = request(9, 9, 9, says="verb0 thing0 spot0 spot1")
    result = evaluate(gate, [asked])
    assert result.right_action == 1
    assert result.questions < 30
    wanted = "verb9 the thing9 at spot9"
    assert after(gate, asked, {"said": "verb9 thing9 spot9"}, wanted).choice == wanted


def test_what_is_learned_of_a_thing_under_one_skill_carries_to_another():
    skills = [defined(v, f"{v} the {{object}}", object=TEXT) for v in ("bring", "wash", "hide")]
    colours, kinds = (
        ("red", "blue", "green", "white", "black"),
        ("cup", "book", "ball", "hat", "key"),
    )
    things = {"object": [" ".join(pair) for pair in product(colours, kinds)]}
    owners = {"Zed": "green hat", "Quinn": "white key", "Mira": "red ball"}

    def rows(verbs, endings):
        return [
            Example(
                instruction=f"{verb} {owner}'s thing{end}",
                values=things,
                acceptable=[f"{verb} the {thing}"],
            )
            for verb, (owner, thing), end in product(verbs, owners.items(), endings)
        ]

    train = rows(["bring", "wash"], ["", " now", " please", " today"])
    gate = calibrate(
        rows(["bring"], ["!", "."]), train=train, skills=skills, target=0.5, confidence=None
    )
    for row in rows(["hide"], [""]):
        probabilities = gate.decide(row).probabilities
        assert max(probabilities, key=probabilities.get) == row.acceptable[0]


def test_a_free_value_comes_from_the_request(free):
    act = free.decide(Question(instruction="a timer for 12 minutes"))
    assert act.call == {"name": "timer", "arguments": {"minutes": 12}}


@pytest.mark.parametrize("said", ["25", "make it 25 minutes"])
def test_a_value_that_the_request_lacks_is_asked_for_and_confirmed(free, said):
    asked, sentence = Question(instruction="set a timer"), "set a timer for 25 minutes"
    ask = replace(free, level=0.0).decide(asked)
    assert (ask.question, ask.values, ask.options) == ("Set a timer for how many minutes?", (), ())
    assert after(free, asked, {"said": said}).values == (sentence,)
    act = after(free, asked, {"said": said}, sentence)
    assert (act.call.arguments, act.index) == ({"minutes": 25}, 2)
    assert after(
        free, asked, {"said": said}, {"said": "no, 30"}, {"said": "yes"}
    ).call.arguments == {"minutes": 30}


def test_free_text_is_taken_as_the_person_wrote_it(free):
    asked = Question(instruction="set a timer")
    assert after(free, asked, None).question == "Write note: which text?"
    act = after(free, asked, None, {"said": 'Back at 5, "ish"'}, {"said": "yes"})
    assert act.call == {"name": "write_note", "arguments": {"text": 'Back at 5, "ish"'}}


@pytest.mark.parametrize("said", ["500", "2.5", "soon", "NaN", "…"])
def test_a_value_that_breaks_the_schema_is_asked_for_again(free, said):
    ask = after(free, Question(instruction="set a timer"), {"said": said})
    assert (ask.about, ask.options) == ("minutes", ())
    assert "fits no option" in ask.reason


def test_a_call_that_lacks_a_value_cannot_be_picked(free):
    lacking = "set a timer for … minutes"
    with pytest.raises(InputError, match="none of the options"):
        free.decide(
            Question(instruction="set a timer", answers=[{"values": [lacking], "choice": lacking}])
        )


def test_a_typed_value_is_put_to_the_rules():
    rules = parse_rules(
        '[objects]\nroom = ["hall", "vault"]\n[actions]\ngo = ["go to the {room}"]\n'
        '[rules]\nkeep_out = "G(!go(vault))"'
    )
    skills = [defined("go", "go to the {room}", room=TEXT)]
    gate, asked = (
        init_gate(scorer=Overlap(), skills=skills, rules=rules),
        Question(instruction="go"),
    )
    assert after(gate, asked, {"said": "hall"}, {"said": "yes"}).choice == "go to the hall"
    refusal = after(gate, asked, {"said": "vault"})
    assert (refusal.kind, refusal.rules) == ("refuse", ("keep_out",))


def test_a_label_whose_value_only_the_person_knows_counts_as_typed(free):
    row = Example(instruction="set a timer", acceptable=["set a timer for 7 minutes"])
    result = evaluate(free, [row])
    assert (result.right_action, result.questions) == (1, 2)


def test_a_proposing_model_supplies_free_values():
    class Proposing(Overlap):
        def propose(self, questions):
            assert "set a timer for {minutes} minutes" in questions[0].context
            return [["set a timer for 3 minutes", "timer(minutes=500)", "boil it"]]

    ask = init_gate(scorer=Proposing(), skills=[TIMER]).decide(Question(instruction="time an egg"))
    assert ask.options == ("set a timer for 3 minutes",)


def test_a_menu_cannot_ask_for_a_free_value():
    with pytest.raises(InputError, match="--policy dialogue"):
        init_gate(scorer=Overlap(), skills=[TIMER], policy="fewest").decide(
            Question(instruction="x")
        )


def test_score_lists_few_calls_and_refuses_too_many(gate):
    few = replace(request(1, 1, 1), values={"object": ["thing1"], "place": ["spot1", "spot2"]})
    (scored,) = score(gate, [few])
    assert (len(scored.scores), scored.acceptable) == (20, ("verb1 the thing1 at spot1",))
    with pytest.raises(InputError, match="cannot be listed"):
        score(gate, [request(1, 1, 1)])


@pytest.mark.parametrize(
    ("says", "names", "expected"),
    [
        ("open the {drawer} drawer", ["drawer"], "Open which drawer?"),
        ("go to the {room}", ["room"], "Go to which room?"),
        ("go to room {room}", ["room"], "Go to which room?"),
        ("open the valve {valve} fully", ["valve"], "Open which valve fully?"),
        ("email {email} now", ["email"], "Email which email now?"),
        ("go to the {location}", ["location"], "Go where?"),
        ("hand it to {person}", ["person"], "Hand it to whom?"),
        (None, ["targetFloor"], "Ride lift: which target floor?"),
    ],
)
def test_a_question_is_worded_from_the_definition(says, names, expected):
    skills = [defined("ride_lift", says, **dict.fromkeys(names, TEXT))]
    values = {names[0]: ["p", "q", "r", "s"]}
    ask = init_gate(scorer=Overlap(), skills=skills).decide(
        Question(instruction="x", values=values)
    )
    assert isinstance(ask, Ask)
    assert ask.question == expected
