"""From lines of text to a tree of steps, by Markdown's markers and indentation.

Models indent less strictly than CommonMark asks, and a Markdown parser would then flatten a nested
list, which changes what a condition covers.
"""

import re
from dataclasses import dataclass, field
from enum import IntEnum

from askwhen.rules import limits
from askwhen.rules.statements import Unreadable
from askwhen.rules.words import split

_RULE_OR_FENCE = re.compile(r"```\w*|([-*_=] ?){3,}")
_EMPHASIS = re.compile(r"(\*{1,3}|`|(?<!\w)_{1,2})(?=\S)(.{1,300}?)(?<=\S)\1")
_BOLD_TITLE = re.compile(r"\*\*([^*]+?)\*\*(?:\s*:|\s+[-\u2013\u2014]\s|(?<=[:.]\*\*))(.*)")
_HEADING = re.compile(r"(#{1,6})\s+")
_NUMBER = re.compile(
    r"(?:step\s*([0-9]{1,6})\s*(?:[:.)]|[-\u2013\u2014](?![0-9])|$)|\(?([0-9]{1,6})[.):](?![0-9]))\s*",
    re.IGNORECASE,
)
_LETTER = re.compile(r"(?:\(?[a-z][.)]|[0-9]+\.[0-9]+\.?|[0-9]+[a-z][.)])\s+")
_BULLET = re.compile(r"[-*+\u2022]\s+(?:\[ \]\s+)?")
_NUMBER_IN_LINE = re.compile(r"(?<=[.:;!]) (?=(?:Step [0-9]+:|[0-9]{1,3}[.)]) [A-Za-z*])")
_SENTENCE_END = re.compile(r"(?<![.!])[.!]++(?:\s+|$)|(?<=\?) ")
_BEFORE_OTHERWISE = re.compile(r"[,;]? (?:and |but )?(?=(?:otherwise|else)\b[,: ]|if not,)", re.I)
_CONDITIONAL = re.compile(
    r"((then|next|first|else|otherwise),? )?(if|unless|when|while|as long as)\b", re.I
)
_OTHERWISE = re.compile(r"(otherwise|else)\b[^;]*; (?!then|next|finally)", re.I)


class Kind(IntEnum):
    """At equal indentation, a later kind can nest under an earlier one."""

    HEADING = 0
    PLAIN = 1
    NUMBER = 2
    LETTER = 3
    BULLET = 4


@dataclass(kw_only=True, slots=True)
class Item:
    text: str
    kind: Kind = Kind.PLAIN
    indent: int = 0
    number: int | None = None
    title: str = ""
    children: list["Item"] = field(default_factory=list)


def items_of(text: str) -> list[Item]:
    root = Item(text="")
    path = [root]
    for item in _lines(text):
        while len(path) > 1 and not _nests_under(item, path[-1]):
            path.pop()
        path[-1].children.append(item)
        path.append(item)
        if len(path) > limits.PLAN_DEPTH:
            raise Unreadable(f"the plan is nested over the limit of {limits.PLAN_DEPTH} levels")
    return root.children


def sentences_of(text: str) -> list[str]:
    """A semicolon ends a sentence too, unless a condition or an "instead" reaches across it."""
    found = []
    for sentence in _SENTENCE_END.split(text):
        for part in _BEFORE_OTHERWISE.split(sentence):
            while ";" in part.rstrip("; ") and not _reaches_across(part):
                first, part = part.split(";", 1)
                found.append(first)
            found.append(part)
    return [part.strip("; ") for part in found if part.strip("; ")]


def _reaches_across(text: str) -> bool:
    first, rest = text.strip().split(";", 1)
    if "instead" in split(rest.partition(";")[0]) and "of" not in split(rest):
        return True
    opens = _CONDITIONAL.match(first) or _OTHERWISE.match(text.strip())
    return bool(opens) and not _CONDITIONAL.match(rest.strip())


def _nests_under(item: Item, parent: Item) -> bool:
    if parent.kind == Kind.HEADING:
        return item.kind != Kind.HEADING
    if item.indent > parent.indent + 1:
        return True
    if item.indent < parent.indent or item.kind == parent.kind:
        return False
    if parent.children and parent.children[0].indent > item.indent + 1:
        return False
    if not parent.text:
        return item.kind > parent.kind or (item.kind == Kind.PLAIN and not parent.children)
    return item.kind > parent.kind and (parent.text.endswith(":") or parent.kind == Kind.NUMBER)


def _lines(text: str) -> list[Item]:
    items: list[Item] = []
    may_continue = False
    for line in text.removeprefix("\ufeff").expandtabs(4).splitlines():
        content = line.strip()
        if not content or _RULE_OR_FENCE.fullmatch(content):
            may_continue = False
            continue
        indent = len(line) - len(line.lstrip())
        for piece in _NUMBER_IN_LINE.split(" ".join(content.split())):
            item = _item(piece, indent)
            if may_continue and _continues(item, items[-1]):
                items[-1].text += f" {item.text}"
            else:
                items.append(item)
            may_continue = True
    return items


def _continues(item: Item, previous: Item) -> bool:
    """Whether a line is the rest of a sentence that was wrapped."""
    if item.kind != Kind.PLAIN or previous.kind == Kind.HEADING or not previous.text:
        return False
    if previous.text.endswith(","):
        return True
    is_sentence = item.indent > previous.indent or not previous.text[0].islower()
    return is_sentence and previous.text[-1] not in ".!:;" and item.text[:1].islower()


def _item(text: str, indent: int) -> Item:
    kind, number = Kind.PLAIN, None
    if marker := _HEADING.match(text) or _BULLET.match(text):
        kind, text = Kind.HEADING if text[0] == "#" else Kind.BULLET, text[marker.end() :]
    bold = "**" if text.startswith("**") else ""
    if kind == Kind.PLAIN and (marker := _LETTER.match(text)):
        kind, text = Kind.LETTER, text[marker.end() :]
    elif marker := _NUMBER.match(text, len(bold)) or _NUMBER.match(_plain(text)):
        number = int(marker[1] or marker[2])
        kind = Kind.HEADING if kind == Kind.HEADING else Kind.NUMBER
        rest = marker.string[marker.end() :]
        text = (bold + rest).removeprefix("****").strip() if marker.string is text else rest

    title = ""
    if kind == Kind.HEADING:
        title, text = text, ""
    elif titled := _BOLD_TITLE.fullmatch(text):
        title, text = titled[1], titled[2].strip()
    elif re.fullmatch(r"\*\*[^*]+\*\*", text):
        title, text = text, ""
    return Item(text=_plain(text), title=_plain(title), kind=kind, indent=indent, number=number)


def _plain(text: str) -> str:
    return _EMPHASIS.sub(r"\2", _EMPHASIS.sub(r"\2", text)).replace('"', "").strip()
