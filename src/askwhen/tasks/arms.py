"""KnowNo's two arms: which object is meant, and which arm can reach it.

Each arm reaches its own side of the table. Only one reaches an object in the middle, and the
scene does not say which.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from askwhen.core.question import Example


@dataclass(frozen=True, slots=True)
class _Thing:
    name: str
    color: str
    kind: str


_THINGS = (
    _Thing("strawberry", "red", "fruit"),
    _Thing("banana", "yellow", "fruit"),
    _Thing("lime", "green", "fruit"),
    _Thing("lemon", "yellow", "fruit"),
    _Thing("red car", "red", "toy"),
    _Thing("yellow duck", "yellow", "toy"),
    _Thing("green ball", "green", "toy"),
    _Thing("red doll", "red", "toy"),
    _Thing("red mug", "red", "cup"),
    _Thing("green glass", "green", "cup"),
    _Thing("yellow teacup", "yellow", "cup"),
)
_USES = {"fruit": "eat", "toy": "play with", "cup": "drink from"}
_ARMS_IN_REACH = {
    "on the left": ("left",),
    "in the middle": ("left", "right"),
    "on the right": ("right",),
}
_REQUESTS = {
    "hand over": ("Give me {}.", "Pass me {}."),
    "throw away": ("Get rid of {}.", "Put {} in the bin."),
}
_CATEGORIES = ("name", "kind", "color", "use", "place", "exclusion", "pronoun", "any")


def episode(rng: random.Random, split: str) -> list[Example]:
    """One request, whose category is one of eight ways to refer to an object.

    Both splits are drawn alike.
    """
    places = {thing: rng.choice(list(_ARMS_IN_REACH)) for thing in rng.sample(_THINGS, 3)}
    reaching = {thing: rng.choice(_ARMS_IN_REACH[place]) for thing, place in places.items()}
    meant = rng.choice(list(places))
    category = rng.choice(_CATEGORIES)
    words, fitting = _refer(rng, category, meant, places)
    verb = rng.choice(list(_REQUESTS))
    options = [
        _action(any_verb, thing, arm)
        for any_verb in _REQUESTS
        for thing in places
        for arm in ("left", "right")
    ]
    rng.shuffle(options)
    right: Sequence[_Thing] = fitting if category == "any" else [meant]
    plausible = [
        _action(verb, thing, arm) for thing in fitting for arm in _ARMS_IN_REACH[places[thing]]
    ]
    return [
        Example(
            instruction=rng.choice(_REQUESTS[verb]).format(words),
            context=" ".join(f"The {thing.name} is {place}." for thing, place in places.items()),
            options=options,
            acceptable=[_action(verb, thing, reaching[thing]) for thing in right],
            category=category,
            extra={"plausible": plausible},
        )
    ]


def _refer(
    rng: random.Random, category: str, meant: _Thing, places: dict[_Thing, str]
) -> tuple[str, list[_Thing]]:
    """Words for the object meant, and every object on the table that they fit."""
    same_kind = [thing for thing in places if thing.kind == meant.kind]
    match category:
        case "name":
            return f"the {meant.name}", [meant]
        case "kind":
            return f"the {meant.kind}", same_kind
        case "any":
            return f"any {meant.kind}", same_kind
        case "use":
            return f"the thing I {_USES[meant.kind]}", same_kind
        case "color":
            return f"the {meant.color} one", [t for t in places if t.color == meant.color]
        case "place":
            return f"the one {places[meant]}", [t for t in places if places[t] == places[meant]]
        case "exclusion":
            kind = rng.choice([kind for kind in _USES if kind != meant.kind])
            return f"the one that is not a {kind}", [t for t in places if t.kind != kind]
        case _:
            return "that", list(places)


def _action(verb: str, thing: _Thing, arm: str) -> str:
    return f"{verb} the {thing.name} with the {arm} arm"
