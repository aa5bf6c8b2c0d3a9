"""A question as a sentence, from the skill's definition alone."""

import re
from collections.abc import Mapping

from askwhen.core.answer import Value
from askwhen.core.decision import menu_question
from askwhen.core.skills.call import label
from askwhen.core.skills.skill import Skill
from askwhen.gate.dialogue.state import Query, Ranked
from askwhen.gate.parts import SKILL

_ARTICLE = re.compile(r"\b(?:the|an?|some|my|your) $", re.IGNORECASE)
_PREPOSITION = re.compile(r"\b(?:in|on|at|to|into|onto|inside) $", re.IGNORECASE)
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|[_.-]+")
_PRONOUNS = {
    name: pronoun
    for pronoun, names in {
        "what": ("object", "obj", "thing", "item", "text", "message", "content", "query"),
        "where": ("place", "location", "destination", "position", "where"),
        "when": ("time", "date", "when"),
        "whom": ("person", "recipient", "who", "to"),
    }.items()
    for name in names
}
_VAGUE = {"where": "somewhere", "when": "sometime", "whom": "someone"}


def values_of(ranked: Ranked, query: Query) -> tuple[Value, ...]:
    """What the person may pick."""
    if query.about is None:
        return tuple(ranked.row.options[option] for option in query.shown)
    values = [ranked.parts.values[query.about][code] for code in query.shown]
    return tuple(v if isinstance(v, str | int | float) else label(v) for v in values)


def sentence(ranked: Ranked, query: Query) -> str:
    """It shows every part that it takes as settled, so that the person can reject them."""
    parts = ranked.parts
    if query.about is None or query.top is None:
        return menu_question([ranked.row.options[option] for option in query.shown[:2]])
    skill, asked = parts.skill_of(query.top), parts.names[query.about]
    settled = {
        parts.names[part]: parts.label(part, parts.codes[part, query.top])
        for part in query.settled
        if part != SKILL
    }
    if query.about == SKILL:
        return _about_skill(skill, settled)
    if SKILL not in query.settled:
        return _finished(f"which {_spoken(asked)}", settled)
    if skill.template and asked in skill.template.slots:
        return _by_template(skill, asked, settled)
    named = f"{_spoken(skill.name)}{_listed(settled)}"
    return _finished(f"{named}: {'what' if _is_number(skill, asked) else 'which'} {_spoken(asked)}")


def words_read(question: str, values: tuple[Value, ...], *, whole: bool) -> int:
    """A question about one whole option holds it, and is answered with a yes."""
    labels = ["yes"] if whole and len(values) == 1 else map(label, values)
    return len(question.split()) + sum(len(text.split()) for text in labels)


def _about_skill(skill: Skill, settled: Mapping[str, str]) -> str:
    if len(settled) == 1 and skill.template:
        ((name, value),) = settled.items()
        before = dict(zip(skill.template.slots, skill.template.literals, strict=False))
        if article := _ARTICLE.search(before.get(name, "")):
            return f"Do what with {article[0]}{value}?"
    return _finished("do what", settled)


def _by_template(skill: Skill, asked: str, settled: Mapping[str, str]) -> str:
    assert skill.template
    text, *afters = skill.template.literals
    for slot, after in zip(skill.template.slots, afters, strict=True):
        if slot in settled:
            text += settled[slot] + after
        else:
            text = _in_place_of(skill, slot, text, after, asked=slot == asked)
    rest = {name: value for name, value in settled.items() if name not in skill.template.slots}
    return _finished(text.rstrip(" .!?"), rest)


def _in_place_of(skill: Skill, slot: str, before: str, after: str, *, asked: bool) -> str:
    """The sentence so far, with words that ask for the slot or leave it open."""
    noun, bare = _spoken(slot), _ARTICLE.sub("", before)
    pronoun = _PRONOUNS.get(noun.rpartition(" ")[2])
    if before.lower().split()[1:][-1:] == [noun] and before.endswith(" "):
        # A label, as in "to room {room}". A first word is the verb, as in "order {order}".
        bare = _ARTICLE.sub("", before[: -len(noun) - 1])
        words = f"which {noun}", f"some {noun}"
    elif _is_number(skill, slot):
        counted = after[1:2].isalpha() and noun.rstrip("s") in after.lower()
        words = ("how many", "some") if counted else (f"what {noun}", f"some {noun}")
    elif after.lower().split()[:1] == [noun]:
        words = "which", "some"
    elif pronoun:
        bare = _PREPOSITION.sub("", bare) if pronoun in ("where", "when") else bare
        words = pronoun, _VAGUE.get(pronoun, "something")
    else:
        words = f"which {noun}", f"some {noun}"
    return bare + words[not asked] + after


def _is_number(skill: Skill, argument: str) -> bool:
    return skill.arguments.get(argument, {}).get("type") in ("number", "integer")


def _spoken(name: str) -> str:
    return _CAMEL.sub(" ", name).strip().lower() or name


def _listed(settled: Mapping[str, str]) -> str:
    pairs = ", ".join(f"{_spoken(name)}: {value}" for name, value in settled.items())
    return f" ({pairs})" if pairs else ""


def _finished(text: str, settled: Mapping[str, str] | None = None) -> str:
    return f"{text[:1].upper()}{text[1:]}{_listed(settled or {})}?"
