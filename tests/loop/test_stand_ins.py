from pathlib import Path

import pytest

from askwhen.loop.stand_ins import STAND_INS, StandIns
from askwhen.models.encoder import open_encoder
from askwhen.rules import check, load_rules

RULES = load_rules(Path(__file__).parents[2] / "examples/rules/driving.toml")
PLANS = [
    "1. Wait until there is no pedestrian.\n2. Turn left.",
    "1. If there is a car, wait.\n2. Otherwise, turn right.",
    "1. Wait until there is a car.\n2. Move forward.",
]


@pytest.fixture(scope="module")
def stand_ins():
    def decides(plan, given):
        return check(RULES, plan, given=given).status != "unknown"

    return StandIns([(plan, "") for plan in PLANS], decides, open_encoder())


@pytest.mark.parametrize(
    ("plan", "likeliest"),
    [
        ("Swing left.", "turn left."),
        ("Swing right.", "turn right."),
        ("Assuming you notice a car, wait.", "if there is a car, wait."),
        ("Wait until you glimpse a car.", "wait until there is a car."),
        ("Sit tight till you notice no pedestrian.", "wait until there is no pedestrian."),
    ],
)
def test_a_clause_gives_way_to_the_nearest_that_suits_its_place(stand_ins, plan, likeliest):
    assert stand_ins.of(plan)[0][1].lower() == likeliest


def test_a_new_clause_that_the_checker_can_read_stays(stand_ins):
    plan = "1. Wait until there is no car.\n2. Swing left."
    assert all(text.startswith("1. Wait until there is no car.") for _, text in stand_ins.of(plan))


def test_a_hidden_clause_does_not_stand_in_for_itself(stand_ins):
    assert stand_ins.of("Turn left.") == [(1, "Turn left.")]
    assert stand_ins.of("Turn left.", {"turn left"})[0][1] == "turn right."


def test_the_likeliest_combinations_come_first(stand_ins):
    chances, texts = zip(*stand_ins.of("1. Swing left.\n2. Swing right."), strict=True)
    assert len(set(texts)) == STAND_INS
    assert list(chances) == sorted(chances, reverse=True)
    assert 0.5 < sum(chances) <= 1
