import pytest

from askwhen import InputError
from askwhen.tasks import TASKS, generate


@pytest.mark.parametrize("task", TASKS)
def test_a_seed_fixes_the_rows_and_a_larger_count_only_adds_some(task):
    few, more = generate(task, 5, seed=3), generate(task, 9, seed=3)
    assert more[: len(few)] == few
    other = generate(task, 9, seed=4)
    assert [row.options for row in other] != [row.options for row in more]


def test_ids_and_episodes_never_clash_across_tasks_splits_and_seeds():
    batches = [
        generate(task, 12, seed=seed, split=split)
        for task in TASKS
        for seed in (1, 11, -1)
        for split in ("train", "test")
    ]
    rows = [row for batch in batches for row in batch]
    assert len({row.id for row in rows}) == len(rows)
    assert len({row.episode or row.id for row in rows}) == 12 * len(batches)


@pytest.mark.parametrize(
    ("task", "count", "split", "remedy"),
    [
        ("garden", 1, "test", "kitchen, tabletop"),
        ("kitchen", 0, "test", "1 to 1,000,000"),
        ("kitchen", 10**9, "test", "1 to 1,000,000"),
        ("kitchen", 1, "dev", "train or test"),
    ],
)
def test_bad_arguments_get_the_valid_ones(task, count, split, remedy):
    with pytest.raises(InputError, match=remedy):
        generate(task, count, split=split)
