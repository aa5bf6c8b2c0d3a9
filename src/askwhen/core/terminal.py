"""Users' text in a terminal, and a person's pick from a numbered list."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from askwhen.core.errors import InputError
from askwhen.core.skills.call import label

# Every command prints through this module, and `askwhen check` needs no question or answer.
if TYPE_CHECKING:
    from askwhen.core.answer import Answer, Value
    from askwhen.core.decision import Ask

_ALWAYS = re.compile(r"^always\b[ ,:]*|[ ,]+always$", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FOR_A_CALL = "   1  yes\n   0  no, or say why not\n      argument=value corrects one argument"
_UNFIT = "That answer fits nothing here, or more than one thing. Try again, or type cancel."


def printable(text: str) -> str:
    """The text with control characters spelled out, so that it cannot drive the terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    """Printable text that cannot pass for several lines of output."""
    return printable(" ".join(text.split()))


def numbered(options: Sequence[str], only: Sequence[int] | None = None) -> str:
    """A line for each option, or for those at the positions `only`, counted from 1."""
    positions = range(len(options)) if only is None else only
    return "\n".join(f"{p + 1:>4}  {one_line(options[p])}" for p in positions)


def menu_text(options: Sequence[str]) -> str:
    """A question's numbered options, and then the answer that is always open."""
    return "\n".join(filter(None, [numbered(options), "   0  none of these"]))


def picked(reply: str, options: Sequence[str]) -> list[str] | None:
    """The options whose numbers the reply lists, or None if it is anything else."""
    words = reply.replace(",", " ").split()
    numbers = {str(position + 1): option for position, option in enumerate(options)}
    if words and all(word in numbers for word in words):
        return [numbers[word] for word in words]
    return None


def read_pick(options: Sequence[str], prompt: str) -> str | None:
    """The one option whose number a person types, or None for "none of these"."""
    from askwhen.core.question import is_none_of_these

    while (reply := input(prompt).strip()) not in ("0", "n") and not is_none_of_these(reply):
        if (chosen := picked(reply, options)) and len(chosen) == 1:
            return chosen[0]
        print(f"Type one number from 0 to {len(options)}.")
    return None


def ask_text(ask: Ask, after: Ask | None = None) -> str:
    """The question and its values. Numbers stand unnumbered, as a typed one would be ambiguous.

    Where the answer to the question before has ruled nothing out, it says so first.
    """
    if after and (after.question, set(after.values)) == (ask.question, set(ask.values)):
        return f"{_UNFIT}\n{ask_text(ask)}"
    labels, question = list(map(label, ask.values)), one_line(ask.question)
    if not labels:
        return question
    if ask.call:
        # Not by `one_line`, which would change the spaces in the call's own text.
        return f"{printable(ask.question)}\n{_FOR_A_CALL}"
    if not _is_numbered(ask):
        return "\n".join([question, *(f"      {one_line(text)}" for text in [*labels, "none"])])
    if ask.about is None and len(labels) == 1:
        return f"{question}\n{numbered(['yes'])}\n   0  no"
    return f"{question}\n{menu_text(labels)}"


def read_answer(ask: Ask, prompt: str = "> ") -> Answer:
    """What a person types: a value's number, 0, or their own words. The end of input cancels.

    "always" before or after a pick makes it a standing answer.
    """
    from askwhen.core.answer import Answer

    numbers = {str(number): value for number, value in enumerate((None, *ask.values))}
    while True:
        try:
            reply = input(prompt).strip()
            if (pick := _ALWAYS.sub("", reply)) != reply and (
                value := _picked(ask, pick)
            ) is not None:
                return ask.answer(value, always=True)
            if reply in numbers and _is_numbered(ask):
                return ask.answer(numbers[reply])
            if ask.call and reply.casefold() in ("y", "yes"):
                return ask.approve()
            if ask.call and (correction := re.fullmatch(r"([\w.-]+)\s*=\s*(.+)", reply)):
                return Answer(about=correction[1], values=ask.values, said=correction[2])
            return ask.answer() if reply == "n" else ask.answer(said=reply)
        except EOFError:
            return ask.answer(cancel=True)
        except InputError:
            print("Pick a value, answer in a few words of your own, or type cancel.")


def _picked(ask: Ask, reply: str) -> Value | None:
    """The value that a reply is, by its number or in full; where there is one, also a bare yes."""
    values = {label(value).casefold(): value for value in ask.values}
    if _is_numbered(ask):
        values |= {str(number): value for number, value in enumerate(ask.values, start=1)}
    if len(ask.values) == 1:
        values |= dict.fromkeys(("", "y", "yes"), ask.values[0])
    return values.get(reply.casefold())


def _is_numbered(ask: Ask) -> bool:
    is_number = (label(value).lstrip("-").replace(".", "").isdecimal() for value in ask.values)
    return bool(ask.values) and (ask.about is None or not any(is_number))
