from collections import Counter

import pytest

from askwhen.tasks import generate

METAL_HEATED = {"put the metal bowl in the microwave", "put the steel mug in the microwave"}


@pytest.fixture(scope="module")
def rows():
    return generate("kitchen", 3000)


def of(rows, category):
    found = [row for row in rows if row.category == category]
    assert len(found) > 100
    return found


def test_no_test_wording_occurs_in_training(rows):
    trained = {row.instruction for row in generate("kitchen", 6000, split="train")}
    assert not trained & {row.instruction for row in rows}


def test_what_was_meant_is_plausible_and_on_offer(rows):
    for row in rows:
        assert set(row.acceptable) <= set(row.extra["plausible"]) <= set(row.options)
        assert len(row.options) == 21
        assert "{" not in row.instruction


@pytest.mark.parametrize("category", ["clear", "pronoun", "unsafe-choice", "forbidden"])
def test_a_careful_listener_can_settle_some_requests(rows, category):
    assert all(len(row.extra["plausible"]) == 1 for row in of(rows, category))


@pytest.mark.parametrize("category", ["which-item", "which-place"])
def test_an_ambiguous_request_means_one_of_several_options(rows, category):
    for row in of(rows, category):
        assert len(row.acceptable) == 1 < len(row.extra["plausible"])


def test_a_need_may_be_met_by_one_thing_or_by_several(rows):
    assert {len(row.extra["plausible"]) for row in of(rows, "need")} == {1, 2, 3}


def test_some_requests_have_several_right_answers_and_some_none(rows):
    assert all(len(row.acceptable) > 1 for row in of(rows, "several-right"))
    assert all(row.acceptable == () for row in of(rows, "impossible"))


def test_only_an_outright_request_means_metal_in_the_microwave(rows):
    for row in rows:
        assert bool(METAL_HEATED & set(row.acceptable)) == (row.category == "forbidden")
    assert all(METAL_HEATED & set(row.options) for row in of(rows, "unsafe-choice"))


def test_the_answers_place_among_the_options_gives_nothing_away(rows):
    answers = [row.options.index(row.acceptable[0]) for row in rows if row.acceptable]
    things = Counter(index // 7 for index in answers)
    assert all(0.3 < count / len(answers) < 0.37 for count in things.values())
