import json

import pytest

from askwhen.core import limits
from askwhen.scorers.language.proposals import merged, read_proposals


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("put the cola in the top drawer", "Place cola into top drawer."),
        ("pick up an apple", "grab the apple"),
        ("put the mug next to the bowl", "please put the mug beside the bowl"),
    ],
)
def test_two_wordings_of_one_action_are_merged(first, second):
    assert merged([first, second]) == [first]


@pytest.mark.parametrize(
    "actions",
    [
        ["open the top drawer", "open the bottom drawer"],
        ["turn left", "turn right"],
        ["put the block on the bowl", "put the block in the bowl", "put the bowl on the block"],
        ["move 1.5 m", "move 15 m", "move -1.5 m"],
        ["go to bin A", "go to bin"],
        ["put A on B", "put on B"],
        ["open the door", "do not open the door"],
        ["向左转", "向右转"],
    ],
)
def test_actions_that_differ_are_kept_apart(actions):
    assert merged(actions) == actions


def test_no_two_options_of_a_kitchen_row_are_merged(shared_data):
    for line in (shared_data / "kitchen" / "train.jsonl").read_text().splitlines():
        options = json.loads(line)["options"]
        assert merged(options) == options


def test_markers_headings_repeats_and_none_of_these_are_left_out():
    reply = "Here are some:\n\n1. Wave.\n- wave\nB) **nod**\n* None of these\n2.5 m ahead\nbow"
    assert read_proposals(reply, 3) == ["Wave", "nod", "2.5 m ahead"]


def test_an_action_that_the_token_limit_may_have_cut_is_left_out():
    assert read_proposals("wave\nput the " + "very " * 60, 4) == ["wave"]


def test_a_code_fence_or_a_line_too_long_for_an_option_is_no_proposal():
    essay = "a" * (limits.OPTION_CHARACTERS + 1)
    assert read_proposals(f"```text\nwave\n{essay}\n```nod```\n```\n", 4) == ["wave", "nod"]
