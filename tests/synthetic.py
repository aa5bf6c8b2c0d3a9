"""Rows with given scores, drawn from known distributions."""

import numpy as np

from askwhen import Example, View


def draw(
    count, *, seed=0, options=6, steps=(1,), several=0.0, none=0.0, skill=1.0, grid=None, views=0,
    scores_none=False, sharpness=0.4,
):  # fmt: skip
    """`count` episodes. The answer follows the scores with probability `skill`, else is random."""
    rng = np.random.default_rng(seed)
    names = [f"option {index}" for index in range(options)]
    listed = [*names, "none of these"] if scores_none else names

    def rounded(p):
        return p if grid is None else rng.multinomial(grid, p) / grid

    rows = []
    for episode in range(count):
        for step in range(rng.choice(steps)):
            p = rng.dirichlet([sharpness] * options)
            answer = rng.choice(options, p=p if rng.random() < skill else None)
            right = {answer, rng.integers(options)} if rng.random() < several else {answer}
            if rng.random() < none:
                right = set()
            if scores_none:
                p_none = rng.beta(1, 6) if right else rng.beta(3, 2)
                p = np.append(p * (1 - p_none), p_none)
            seen = [p if rng.random() < 0.5 else rng.dirichlet([1] * len(p)) for _ in range(views)]
            rows.append(
                Example(
                    id=f"{seed}-{episode}-{step}",
                    episode=f"{seed}-{episode}",
                    instruction="do it",
                    options=listed,
                    acceptable=[names[index] for index in sorted(right)],
                    scores=None if views else rounded(p),
                    views=[View(scores=tuple(view + rng.random(len(p)) / 20)) for view in seen],
                    category=("even", "odd")[episode % 2],
                )
            )
    return rows


def row(scores, right=(), **fields):
    """A row whose options are a, b, c and so on."""
    options = fields.pop("options", list("abcdefghij"[: len(scores)]))
    fields.setdefault("instruction", "do it")
    return Example(options=options, scores=scores, acceptable=list(right), **fields)
