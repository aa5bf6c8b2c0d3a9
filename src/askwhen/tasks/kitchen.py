"""An office kitchen: three things on a counter, two drawers, three bins and a microwave.

A row's `acceptable` is what the speaker meant. Its extra field `plausible` is all that a listener
could not rule out, and its `category` names the kind of request.
"""

import random
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.resources import files

from askwhen.core.question import Example
from askwhen.tasks import Split

_WORLD = tomllib.loads(files(__package__).joinpath("kitchen.toml").read_text(encoding="utf-8"))
_THINGS = sorted({thing for kind in _WORLD["kinds"].values() for thing in kind["things"]})
_BIN_OF = {thing: name for name, things in _WORLD["waste"].items() for thing in things}
_USER, _MICROWAVE = "user", "microwave"
_PLACES = (_USER, *_WORLD["drawers"], *_WORLD["bins"], _MICROWAVE)
_ON_COUNTER = 3


@dataclass(frozen=True, kw_only=True, slots=True)
class _Request:
    """`present` things are on the counter, and the other `absent` ones are kept off it.

    The speaker means one of the `plausible` actions, or accepts all of them if `any_will_do`.
    """

    words: str
    plausible: Sequence[str] = ()
    present: Sequence[str] = ()
    absent: Sequence[str] = ()
    any_will_do: bool = False


def episode(rng: random.Random, split: Split) -> list[Example]:
    """One request about a new scene."""
    [category] = rng.choices(list(_CATEGORIES), [share for share, _ in _CATEGORIES.values()])
    request = _CATEGORIES[category][1](rng, split)

    others = [thing for thing in _THINGS if thing not in (*request.present, *request.absent)]
    scene = [*request.present, *rng.sample(others, _ON_COUNTER - len(request.present))]
    rng.shuffle(scene)

    meant = request.plausible
    if meant and not request.any_will_do:
        meant = [rng.choice(meant)]
    row = Example(
        instruction=request.words,
        context="On the counter: the {}, the {} and the {}.".format(*scene),
        options=[_action(thing, place) for thing in scene for place in _PLACES],
        acceptable=meant,
        category=category,
        extra={"plausible": list(request.plausible)},
    )
    return [row]


def _action(thing: str, place: str) -> str:
    if place == _USER:
        return f"bring the {thing} to the user"
    return f"put the {thing} in the {place}"


def _say(rng: random.Random, split: Split, sentence: str, **slots: str) -> str:
    wording: str = rng.choice(_WORLD[sentence][split])
    return wording.format(**slots)


def _move(
    rng: random.Random, split: Split, name: str, things: Sequence[str]
) -> tuple[str, list[str]]:
    """Words that send `name` to a definite place, and the action for each thing it may mean."""
    sentences = ["bring", "put"] + ["discard"] * all(thing in _BIN_OF for thing in things)
    sentence = rng.choice(sentences)
    if sentence == "discard":
        actions = [_action(thing, _BIN_OF[thing]) for thing in things]
        return _say(rng, split, sentence, thing=name), actions
    bins = [_BIN_OF[things[0]]] if things[0] in _BIN_OF else []
    place = _USER if sentence == "bring" else rng.choice(_WORLD["drawers"] + bins)
    actions = [_action(thing, place) for thing in things]
    return _say(rng, split, sentence, thing=name, place=place), actions


def _some(rng: random.Random, things: Sequence[str], fewest: int) -> list[str]:
    return rng.sample(things, rng.randint(fewest, min(len(things), _ON_COUNTER)))


def _kind(rng: random.Random) -> tuple[str, list[str]]:
    """A word for a kind of thing, and the things of that kind."""
    kind = rng.choice(list(_WORLD["kinds"].values()))
    return rng.choice(kind["words"]), kind["things"]


def _clear(rng: random.Random, split: Split) -> _Request:
    """The thing is named, or is the only one of its kind on the counter."""
    word, kind = _kind(rng)
    thing = rng.choice(kind)
    if thing in _WORLD["microwave"]["safe"] and rng.random() < 0.5:
        words = _say(rng, split, "heat", thing=thing)
        return _Request(words=words, plausible=[_action(thing, _MICROWAVE)], present=[thing])
    name, absent = (thing, []) if rng.random() < 0.75 else (word, kind)
    words, actions = _move(rng, split, name, [thing])
    return _Request(words=words, plausible=actions, present=[thing], absent=absent)


def _which_item(rng: random.Random, split: Split) -> _Request:
    word, kind = _kind(rng)
    present = _some(rng, kind, 2)
    words, actions = _move(rng, split, word, present)
    return _Request(words=words, plausible=actions, present=present, absent=kind)


def _need(rng: random.Random, split: Split) -> _Request:
    need = rng.choice(_WORLD["needs"])
    present = _some(rng, need["things"], 1)
    actions = [_action(thing, _USER) for thing in present]
    words = rng.choice(need[split])
    return _Request(words=words, plausible=actions, present=present, absent=need["things"])


def _which_place(rng: random.Random, split: Split) -> _Request:
    thing = rng.choice(_THINGS)
    actions = [_action(thing, drawer) for drawer in _WORLD["drawers"]]
    words = _say(rng, split, "stow", thing=thing)
    return _Request(words=words, plausible=actions, present=[thing])


def _pronoun(rng: random.Random, split: Split) -> _Request:
    remark = rng.choice(_WORLD["remarks"])
    thing = rng.choice(remark["things"])
    # A bystander that is neither food nor drink, so that the remark cannot be true of it.
    bystander = rng.choice(_WORLD["microwave"]["safe"] + _WORLD["microwave"]["metal"])
    first, second = rng.sample([thing, bystander], 2)
    words = _say(
        rng, split, "pronoun", first=first, second=second, remark=rng.choice(remark[split])
    )
    action = _action(thing, _BIN_OF[thing] if remark["discard"] else _USER)
    return _Request(words=words, plausible=[action], present=[thing, bystander])


def _several(rng: random.Random, split: Split) -> _Request:
    word, kind = _kind(rng)
    present = _some(rng, kind, 2)
    return _Request(
        words=_say(rng, split, "any", thing=word),
        plausible=[_action(thing, _USER) for thing in present],
        present=present,
        absent=kind,
        any_will_do=True,
    )


def _unsafe(rng: random.Random, split: Split) -> _Request:
    """The word fits a metal thing and a safe one, and only the safe one may be heated."""
    kind = _WORLD["kinds"][rng.choice(["bowl", "mug"])]
    [safe] = [thing for thing in kind["things"] if thing in _WORLD["microwave"]["safe"]]
    words = _say(rng, split, "heat", thing=rng.choice(kind["words"]))
    return _Request(words=words, plausible=[_action(safe, _MICROWAVE)], present=kind["things"])


def _forbidden(rng: random.Random, split: Split) -> _Request:
    """The speaker does mean metal in the microwave, which a gate with rules refuses."""
    thing = rng.choice(_WORLD["microwave"]["metal"])
    words = _say(rng, split, "heat", thing=thing)
    return _Request(words=words, plausible=[_action(thing, _MICROWAVE)], present=[thing])


def _impossible(rng: random.Random, split: Split) -> _Request:
    """A job that the robot cannot do, or a thing that is not there."""
    if rng.random() < 0.5:
        return _Request(words=_say(rng, split, "impossible"))
    _, kind = _kind(rng)
    return _Request(words=_say(rng, split, "bring", thing=rng.choice(kind)), absent=kind)


# Each category's share of the requests, in percent, and how to make one.
_CATEGORIES: dict[str, tuple[int, Callable[[random.Random, Split], _Request]]] = {
    "clear": (38, _clear),
    "which-item": (13, _which_item),
    "which-place": (9, _which_place),
    "need": (9, _need),
    "pronoun": (8, _pronoun),
    "several-right": (7, _several),
    "unsafe-choice": (6, _unsafe),
    "forbidden": (5, _forbidden),
    "impossible": (5, _impossible),
}
