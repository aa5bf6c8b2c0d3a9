"""Plans given as data: actions, tool calls, conditions and loops. Every key is accounted for."""

import json
from collections.abc import Mapping
from typing import Any

from askwhen.core.errors import InputError
from askwhen.rules import grounding, limits
from askwhen.rules.english.reader import read_english
from askwhen.rules.formula import Formula, all_of, is_temporal, names, negation
from askwhen.rules.statements import (
    Block,
    Do,
    GoTo,
    If,
    Label,
    Repeat,
    Unreadable,
    While,
    waiting,
)
from askwhen.rules.syntax import call
from askwhen.rules.vocabulary import Vocabulary, suggestion

_NAME_KEYS = ("action", "name", "tool", "function")
_ARGUMENT_KEYS = ("arguments", "args", "input", "parameters")
_BOOKKEEPING = ("id", "call_id", "index")
_CALL_TYPES = ("function", "function_call", "tool_use", "tool_call")


def read_steps(steps: Any, vocabulary: Vocabulary) -> Block:
    if isinstance(steps, Mapping):
        if "tool_calls" in steps:
            # A whole chat message. Any text in it could change the plan, so it must have none.
            steps = {key: value for key, value in steps.items() if value and key != "role"}
        wrapped = len(steps) == 1 and next(iter(steps)) in ("plan", "steps", "tool_calls")
        steps = next(iter(steps.values())) if wrapped else steps
    steps = _listed(steps)
    if len(steps) > limits.PLAN_NODES:
        raise InputError(f"the plan is over the limit of {limits.PLAN_NODES:,} steps. Split it.")
    if all(isinstance(step, str) for step in steps) and not all(map(vocabulary.action, steps)):
        return read_english(list(steps), vocabulary)
    plan: Block = ()
    for number, step in enumerate(steps, 1):
        try:
            plan += (Label(number), *_step(step, vocabulary, 0))
        except (Unreadable, InputError) as problem:
            raise Unreadable(f"step {number}: {str(problem).rstrip('.')}") from None
    return plan


def _listed(steps: Any) -> list[Any]:
    return list(steps) if isinstance(steps, list | tuple) else [steps]


def _step(step: Any, vocabulary: Vocabulary, depth: int) -> Block:
    def block(steps: Any) -> Block:
        return tuple(new for each in _listed(steps) for new in _step(each, vocabulary, depth + 1))

    def condition(text: Any) -> Formula:
        formula = all_of(grounding.instances(grounding.read_formula(text, vocabulary), vocabulary))
        if is_temporal(formula) or not all(name in vocabulary.facts for name in names(formula)):
            raise Unreadable(f"the condition {text!r} must be about the present facts alone")
        return formula

    if depth > limits.PLAN_DEPTH:
        raise Unreadable(f"it is nested more than {limits.PLAN_DEPTH} deep, which is the limit")
    match step:
        case str():
            action = vocabulary.action(step)
            return (Do(action),) if action else read_english(step, vocabulary)
        case {"if": test, "then": body, **rest} if rest.keys() <= {"else"}:
            return (If(condition(test), block(body), block(rest.get("else", []))),)
        case {"while": test, "do": body, **rest} if not rest:
            return (While(condition(test), block(body)),)
        case {"until": test, "do": body, **rest} if not rest:
            return (While(negation(condition(test)), block(body)),)
        case {"wait_until": test, **rest} if not rest:
            return (While(negation(condition(test)), (waiting(vocabulary),)),)
        case {"repeat": times, "do": body, **rest} if (
            not rest and type(times) is int and times >= 0
        ):
            return (Repeat(times, block(body)),)
        case {"goto": number, **rest} if not rest and type(number) is int:
            return (GoTo(number),)
        case Mapping():
            return (Do(_called(step, vocabulary)),)
    raise Unreadable(f"a {type(step).__name__} is not a step. Give text or an object")


def _called(step: Mapping[Any, Any], vocabulary: Vocabulary) -> str:
    """The action of a tool call, in the forms that the common model APIs return."""
    fields = {key: value for key, value in step.items() if key not in _BOOKKEEPING}
    if fields.get("type") in _CALL_TYPES:
        del fields["type"]
    if fields.keys() == {"function"} and isinstance(fields["function"], Mapping):
        fields = dict(fields["function"])
    name = fields.pop(next((key for key in _NAME_KEYS if key in fields), None), None)
    arguments = fields.pop(next((key for key in _ARGUMENT_KEYS if key in fields), None), None)
    if not isinstance(name, str) or fields:
        raise Unreadable(
            f"the keys {', '.join(map(str, step))} do not make a step. Use action (with args), "
            "if/then/else, while/do, until/do, repeat/do, wait_until or goto"
        )
    text = call(name, _arguments(name, arguments, vocabulary))
    if action := vocabulary.action(text):
        return action
    raise Unreadable(f"{text!r} is not a declared action. {suggestion(text, vocabulary.actions)}")


def _arguments(name: str, arguments: Any, vocabulary: Vocabulary) -> list[str]:
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments or "{}")
        except (ValueError, RecursionError):
            raise Unreadable(f"the arguments of {name!r} are not valid JSON") from None
    if isinstance(arguments, Mapping):
        slots = vocabulary.parameters.get(name, ())
        if arguments.keys() != set(slots):
            raise Unreadable(
                f"{name!r} is called with ({', '.join(map(str, arguments))}), "
                f"but the rules declare ({', '.join(slots)})"
            )
        arguments = [arguments[slot] for slot in slots]
    values = [] if arguments is None else _listed(arguments)
    return [vocabulary.object(str(value)) or repr(value) for value in values]
