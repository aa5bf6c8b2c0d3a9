import random
import re

import pytest

from askwhen.tasks import arms

ROWS = [row for seed in range(3000) for row in arms.episode(random.Random(seed), "test")]


def places(row):
    return dict(re.findall(r"The ([\w ]+) is \w+ the (\w+)\.", row.context))


def thing_and_arm(action):
    return re.fullmatch(r"\w+ \w+ the (.+) with the (\w+) arm", action).groups()


def test_a_seed_gives_the_same_request_again():
    assert arms.episode(random.Random(7), "test") == [ROWS[7]]


def test_there_are_eleven_objects_and_eight_kinds_of_instruction():
    assert len({thing for row in ROWS for thing in places(row)}) == 11
    assert len({row.category for row in ROWS}) == 8


def test_what_is_meant_is_plausible_and_listed():
    for row in ROWS:
        assert set() < set(row.acceptable) <= set(row.extra["plausible"]) <= set(row.options)
        assert len(row.options) == 12


def test_each_arm_reaches_its_own_side_and_either_may_reach_the_middle():
    used = {"left": [], "middle": [], "right": []}
    for row in ROWS:
        thing, arm = thing_and_arm(row.acceptable[0])
        used[places(row)[thing]].append(arm)
    assert set(used["left"]) == {"left"}
    assert set(used["right"]) == {"right"}
    assert used["middle"].count("left") / len(used["middle"]) == pytest.approx(0.5, abs=0.05)


def test_only_a_request_for_any_object_has_several_right_answers():
    assert {row.category for row in ROWS if len(row.acceptable) > 1} == {"any"}


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("the thing I eat", {"strawberry", "banana", "lime", "lemon"}),
        ("the green one", {"lime", "green ball", "green glass"}),
        ("any cup", {"red mug", "green glass", "yellow teacup"}),
    ],
)
def test_a_description_picks_out_the_objects_that_fit_it(words, meant):
    rows = [row for row in ROWS if words in row.instruction]
    assert {thing_and_arm(row.acceptable[0])[0] for row in rows} == meant
