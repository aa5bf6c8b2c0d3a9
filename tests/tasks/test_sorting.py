import random
import re

import pytest

from askwhen.tasks import sorting

EPISODES = [sorting.episode(random.Random(seed), "test") for seed in range(1500)]
STEPS = [step for episode in EPISODES for step in episode]


def scene(step):
    lists = re.match(r"I like (.*)\. I dislike (.*)\. On the table: (.*)\.", step.context).groups()
    return [names.split(", ") for names in lists]


def food_and_plate(step):
    (action,) = step.acceptable
    return re.fullmatch(r"put the (\w+) on the (\w+) plate", action).groups()


def test_a_seed_gives_the_same_episode_again():
    assert sorting.episode(random.Random(7), "test") == EPISODES[7]


def test_three_of_28_foods_are_sorted_in_the_order_listed():
    for episode in EPISODES:
        assert [food_and_plate(step)[0] for step in episode] == scene(episode[0])[2]
        assert len(episode) == 3
    assert len({food_and_plate(step)[0] for step in STEPS}) == 28


def test_each_step_is_told_the_right_actions_before_it():
    for first, second, third in EPISODES:
        assert second.context == f"{first.context}\nDone: {first.acceptable[0]}"
        assert third.context == f"{second.context}\nDone: {second.acceptable[0]}"


def test_ten_tastes_are_revealed_and_they_are_true():
    for step in STEPS:
        likes, dislikes, _ = scene(step)
        food, plate = food_and_plate(step)
        assert len({*likes, *dislikes}) == 10
        assert food not in (dislikes if plate == "blue" else likes)
        assert (step.category == "revealed") == (food in likes + dislikes)


def test_half_the_foods_are_liked_but_no_taste_is_the_same_for_everyone():
    answers = [food_and_plate(step) for step in STEPS]
    liked = sum(plate == "blue" for _, plate in answers) / len(answers)
    assert liked == pytest.approx(0.5, abs=0.025)
    assert len(set(answers)) == 2 * 28
