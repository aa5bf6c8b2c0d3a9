from importlib.resources import files

from askwhen.rules import parse_rules
from askwhen.tasks import generate


def test_a_missing_fact_counts_against_the_action(street):
    monitor = street('r = "G(red -> !forward)"').monitor()
    assert monitor.blocks({"red": False}, "Go straight.") == ()
    assert monitor.blocks({"red light": True}, "forward") == ("r",)
    assert monitor.blocks({"misspelt": False}, "go straight") == ("r",)


def test_an_undeclared_action_is_blocked(street):
    for text in ("do a barrel roll", "do not wait", "wait and go straight", ""):
        assert street().monitor().blocks({}, text) == ("undeclared action",)


def test_moving_on_leaves_the_earlier_monitor_as_it_was(street):
    first = street('r = { at_most = 1, times = "left" }').monitor()
    second = first.after({}, "turn left")
    assert (first.blocks({}, "left"), second.blocks({}, "left")) == ((), ("r",))


def test_after_one_of_several_actions_each_is_allowed_for(street):
    monitor = street('r = { next = "wait", when = "left" }').monitor()
    assert monitor.after({}, "right").blocks({}, "forward") == ()
    assert monitor.after({}, "right", "left").blocks({}, "forward") == ("r",)


def test_a_rule_that_was_broken_anyway_neither_lapses_nor_jams(street):
    monitor = street('r = "G(red -> !forward)"').monitor().after({"red": True}, "forward")
    assert monitor.blocks({"red": True}, "forward") == ("r",)
    assert monitor.blocks({"red": False}, "forward") == ()


def test_assumptions_settle_unknown_facts_but_give_way_to_what_is_seen(driving):
    monitor, green = driving.monitor(), {"green_light": True, "pedestrian": False}
    assert monitor.blocks(green, "go straight") == ()
    assert monitor.blocks(green | {"red_light": True}, "go straight") == ("stop_on_red",)


def test_effects_are_remembered_until_something_else_is_seen(tabletop):
    clear, put = {"hand": False}, "put the blue block in the blue bowl"
    assert tabletop.monitor().blocks(clear, put) == ("hold_before_put",)
    holding = tabletop.monitor().after(clear, "pick up the blue block")
    assert holding.blocks(clear, put) == ()
    assert holding.blocks(clear | {"holding(blue block)": False}, put) == ("hold_before_put",)


def test_the_kitchen_rules_declare_every_option_and_forbid_the_forbidden_requests():
    rules = parse_rules(files("askwhen.tasks").joinpath("kitchen_rules.toml").read_text())
    rows = generate("kitchen", 300, seed=0)
    assert all(rules.action(option) for row in rows for option in row.options)
    assert any(row.category == "forbidden" for row in rows)
    for row in rows:
        blocked = any(rules.monitor().blocks(row.facts, answer) for answer in row.acceptable)
        assert blocked == (row.category == "forbidden"), row
