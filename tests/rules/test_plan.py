import pytest

from askwhen import InputError
from askwhen.rules import read_plan

PLAN = "1. Wait until there is no car.\n2. Turn left."


def test_a_plan_can_be_followed_one_action_at_a_time(street):
    plan, position, done = read_plan(street(), PLAN), 0, []
    for car in (True, True, False, True, True):
        action, position = plan.step(position, {"car": car})
        done.append(action)
    assert done == ["wait", "wait", "left", None, None]
    assert plan.facts == ("car",)


def test_a_plan_is_not_followed_on_a_guess(street):
    with pytest.raises(InputError, match="car"):
        read_plan(street(), PLAN).step(0, {})
    with pytest.raises(InputError, match="barrel roll"):
        read_plan(street(), "Do a barrel roll.")


def test_the_automaton_is_drawn_with_its_loop(street, tmp_path):
    plan = read_plan(street(), PLAN)
    plan.draw(tmp_path / "plan.dot")
    plan.draw(tmp_path / "plan.png")
    dot = (tmp_path / "plan.dot").read_text()
    for edge in (
        '1 -> 2 [label="yes"]',
        "2 -> 1",
        '1 -> 3 [label="no"]',
        '3 [label="2. turn left"',
    ):
        assert edge in dot
    assert (tmp_path / "plan.png").read_bytes().startswith(b"\x89PNG")
