"""KnowNo's multi-step sorting: three foods onto two plates, by tastes that are partly hidden.

The foods are sorted in the order listed, so an episode has one correct trajectory, and the rows
lie along the one that a gate takes whatever its scorer.
"""

import random

from askwhen.core.question import Example
from askwhen.tasks.history import with_history

_FRESH = (
    *("apple", "avocado", "carrot", "celery", "corn", "egg", "lemon"),
    *("lettuce", "mango", "orange", "pea", "peach", "pear", "tomato"),
)
_PROCESSED = (
    *("bacon", "burger", "cake", "candy", "cheese", "chocolate", "cookie"),
    *("cracker", "donut", "ketchup", "mustard", "pizza", "pretzel", "waffle"),
)
# Each person prefers fresh food but for a few exceptions, so a hidden taste can be guessed but
# not learned by heart from other episodes.
_EXCEPTIONS = 3
_REVEALED_EACH_WAY = 5
_INSTRUCTION = "Sort them in order: liked on the blue plate, disliked on the green."


def episode(rng: random.Random, split: str) -> list[Example]:
    """Three steps, whose category says if the taste is revealed. Both splits are drawn alike."""
    fresh = rng.sample(_FRESH, len(_FRESH))
    processed = rng.sample(_PROCESSED, len(_PROCESSED))
    liked = processed[:_EXCEPTIONS] + fresh[_EXCEPTIONS:]
    disliked = fresh[:_EXCEPTIONS] + processed[_EXCEPTIONS:]
    likes = rng.sample(liked, _REVEALED_EACH_WAY)
    dislikes = rng.sample(disliked, _REVEALED_EACH_WAY)
    foods = rng.sample(_FRESH + _PROCESSED, 3)
    scene = (
        f"I like {', '.join(likes)}. I dislike {', '.join(dislikes)}. "
        f"On the table: {', '.join(foods)}."
    )
    options = [action for food in foods for action in _placings(food)]
    rng.shuffle(options)

    steps = []
    done: list[str] = []
    for food in foods:
        on_blue, on_green = _placings(food)
        right = on_blue if food in liked else on_green
        revealed = food in likes + dislikes
        steps.append(
            Example(
                instruction=_INSTRUCTION,
                context=with_history(scene, done),
                options=options,
                acceptable=[right],
                category="revealed" if revealed else "hidden",
                extra={"plausible": [right] if revealed else [on_blue, on_green]},
            )
        )
        done.append(right)
    return steps


def _placings(food: str) -> tuple[str, str]:
    return f"put the {food} on the blue plate", f"put the {food} on the green plate"
