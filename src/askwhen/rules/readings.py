"""From a plan in any form to each of its meanings."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from askwhen.core.errors import InputError
from askwhen.rules import limits
from askwhen.rules.english.reader import read_english
from askwhen.rules.statements import (
    Block,
    Either,
    If,
    Repeat,
    Statement,
    Unreadable,
    While,
    nested,
    walk,
)
from askwhen.rules.structured import read_steps
from askwhen.rules.vocabulary import Vocabulary

PlanSource = str | Sequence[Any] | Mapping[str, Any]

_JSON = re.compile(r'(?:```\w*\s+)?(\[\s*["{\]].*|\{.*)', re.DOTALL)


def read(plan: PlanSource, vocabulary: Vocabulary) -> Block:
    if not isinstance(plan, str | list | tuple | Mapping):
        raise InputError(f"the plan is a {type(plan).__name__}. Give text, or a list of steps.")
    if not isinstance(plan, str):
        return read_steps(plan, vocabulary)
    if len(plan) > limits.PLAN_CHARACTERS:
        raise InputError(
            f"the plan is over the limit of {limits.PLAN_CHARACTERS:,} characters. Split it."
        )
    if not (found := _JSON.fullmatch(plan.strip())):
        return read_english(plan, vocabulary)
    try:
        steps = json.loads(found[1].removesuffix("```"), object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"the plan starts as JSON, but is not valid JSON: {error}") from None
    return read_steps(steps, vocabulary)


def readings(plan: Block) -> list[Block]:
    """The plan once for each way to settle its ambiguous steps."""
    if _count(plan) > limits.READINGS:
        raise Unreadable(
            f"there are over {limits.READINGS} ways to read {ambiguous_steps(plan)}. Reword them"
        )
    return [
        tuple(statement for block in blocks for statement in block)
        for blocks in product(*map(_meanings, plan))
    ]


def ambiguous_steps(plan: Block) -> str:
    sources = (each.source for each in walk(plan) if isinstance(each, Either) and each.source)
    return " and ".join(dict.fromkeys(sources))


def _count(block: Block) -> int:
    total = 1
    for statement in block:
        counts = [_count(inner) for inner in nested(statement)]
        total *= sum(counts) if isinstance(statement, Either) else math.prod(counts)
    return total


def _meanings(statement: Statement) -> list[Block]:
    match statement:
        case Either(blocks):
            return [reading for block in blocks for reading in readings(block)]
        case If(condition, body, otherwise):
            pairs = product(readings(body), readings(otherwise))
            return [(If(condition, yes, no),) for yes, no in pairs]
        case While(condition, body):
            return [(While(condition, reading),) for reading in readings(body)]
        case Repeat(times, body):
            return [(Repeat(times, reading),) for reading in readings(body)]
    return [(statement,)]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(table := dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
    return table
