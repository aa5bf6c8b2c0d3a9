import random
from collections import Counter

import pytest

from askwhen.tasks import tabletop

ROWS = [row for seed in range(3000) for row in tabletop.episode(random.Random(seed), "test")]


def saying(words):
    rows = [row for row in ROWS if words in row.instruction]
    assert rows
    return rows


def test_a_seed_gives_the_same_request_again():
    assert tabletop.episode(random.Random(7), "test") == [ROWS[7]]


def test_the_three_kinds_of_vagueness_are_equally_common():
    counts = Counter(row.category for row in ROWS)
    assert counts.keys() == {"attribute", "number", "place"}
    assert all(900 < count < 1100 for count in counts.values())


def test_one_plausible_option_is_meant_among_more_than_a_menu_holds():
    for row in ROWS:
        assert len(row.acceptable) == 1
        assert set(row.acceptable) <= set(row.extra["plausible"]) <= set(row.options)
        assert len(row.options) in (9, 10)


@pytest.mark.parametrize(
    ("words", "readings"),
    [
        (" thing.", {"block", "bowl"}),
        (" a few ", {"two", "three"}),
        (" lateral to ", {"left", "right"}),
        (" line of sight ", {"front", "behind"}),
        (" near ", {"left", "right", "front", "behind"}),
    ],
)
def test_vague_words_leave_their_readings_open(words, readings):
    for row in saying(words):
        assert len(row.extra["plausible"]) == len(readings)
        assert readings <= set(" ".join(row.extra["plausible"]).split())


def test_synonyms_name_the_right_objects():
    assert all(row.acceptable[0].startswith("put the blue block") for row in saying("Put the navy"))
    assert all(row.acceptable[0].endswith("yellow bowl") for row in saying("gold receptacle."))


def test_the_position_of_an_option_does_not_give_the_answer_away():
    ten = [row for row in ROWS if len(row.options) == 10]
    counts = Counter(row.options.index(row.acceptable[0]) for row in ten)
    assert all(0.075 < counts[position] / len(ten) < 0.125 for position in range(10))
