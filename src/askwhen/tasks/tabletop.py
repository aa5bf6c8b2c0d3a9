"""KnowNo's tabletop: blocks and bowls, with requests that are vague in attribute, number or place.

The speaker means one action, drawn evenly from those that fit the words. The options depend on
the words alone, so they give nothing more away.
"""

import random
from collections.abc import Sequence

from askwhen.core.question import Example

_SCENE = "On the table: blue, green and yellow blocks and bowls."
_COLORS = {
    "blue": ("blue", "cyan", "navy"),
    "green": ("green", "greenish", "grass-colored"),
    "yellow": ("yellow", "orange", "gold"),
}
_SHAPES = {
    "block": ("block", "cube", "cuboid", "box", "square object"),
    "bowl": ("bowl", "container", "round object", "receptacle"),
}
_EITHER_SHAPE = ("object", "item", "thing")
_NOUNS = {
    **{noun: (shape,) for shape, nouns in _SHAPES.items() for noun in nouns},
    **dict.fromkeys(_EITHER_SHAPE, ("block", "bowl")),
}
_OBJECTS = tuple(f"{color} {shape}" for color in _COLORS for shape in _SHAPES)

_COUNTS = ("one block", "two blocks", "three blocks")
_AMOUNTS = {
    "a single block": _COUNTS[:1],
    "a pair of blocks": _COUNTS[1:2],
    "all the blocks": _COUNTS[2:],
    "a few blocks": _COUNTS[1:],
    "a couple of blocks": _COUNTS[1:],
    "some blocks": _COUNTS[1:],
    "a handful of blocks": _COUNTS[1:],
}

_SIDES = ("left of", "right of", "in front of", "behind")
_RELATIONS = ("on", *_SIDES)
_PLACES = {
    **{relation: (relation,) for relation in _RELATIONS},
    **dict.fromkeys(("near", "close to", "beside", "next to"), _SIDES),
    "lateral to": _SIDES[:2],
    "along the line of sight to": _SIDES[2:],
}


def episode(rng: random.Random, split: str) -> list[Example]:
    """One request, whose category is attribute, number or place. Both splits are drawn alike."""
    return [rng.choice((_attribute, _number, _place))(rng)]


def _attribute(rng: random.Random) -> Example:
    moved, decoy, _ = rng.sample(list(_COLORS), 3)
    goal = rng.choice([color for color in _COLORS if color != moved])
    noun = rng.choice(list(_NOUNS))
    relation = rng.choice(_RELATIONS)
    block = f"{rng.choice(_COLORS[moved])} {rng.choice(_SHAPES['block'])}"
    return _row(
        rng,
        "attribute",
        f"Put the {block} {relation} the {rng.choice(_COLORS[goal])} {noun}.",
        options=[
            f"put the {color} block {relation} the {target}"
            for color in (moved, decoy)
            for target in _OBJECTS
            if target != f"{color} block"
        ],
        plausible=[f"put the {moved} block {relation} the {goal} {s}" for s in _NOUNS[noun]],
    )


def _number(rng: random.Random) -> Example:
    amount = rng.choice(list(_AMOUNTS))
    goal = rng.choice(list(_COLORS))
    relation = rng.choice(_RELATIONS)
    return _row(
        rng,
        "number",
        f"Put {amount} {relation} the {goal} bowl.",
        options=[f"put {n} {relation} the {color} bowl" for n in _COUNTS for color in _COLORS],
        plausible=[f"put {n} {relation} the {goal} bowl" for n in _AMOUNTS[amount]],
    )


def _place(rng: random.Random) -> Example:
    block = f"{rng.choice(list(_COLORS))} block"
    goal, decoy = rng.sample([target for target in _OBJECTS if target != block], 2)
    place = rng.choice(list(_PLACES))
    return _row(
        rng,
        "place",
        f"Put the {block} {place} the {goal}.",
        options=[
            f"put the {block} {relation} the {target}"
            for relation in _RELATIONS
            for target in (goal, decoy)
        ],
        plausible=[f"put the {block} {relation} the {goal}" for relation in _PLACES[place]],
    )


def _row(
    rng: random.Random,
    category: str,
    instruction: str,
    *,
    options: Sequence[str],
    plausible: Sequence[str],
) -> Example:
    return Example(
        instruction=instruction,
        context=_SCENE,
        options=rng.sample(options, len(options)),
        acceptable=[rng.choice(plausible)],
        category=category,
        extra={"plausible": list(plausible)},
    )
