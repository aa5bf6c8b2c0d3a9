"""From a formula's text to its tree."""

from collections.abc import Collection, Sequence
from itertools import accumulate

from parsy import ParseError, Parser, forward_declaration, regex, seq

from askwhen.core.errors import InputError
from askwhen.rules import limits
from askwhen.rules.formula import FALSE, TRUE, Formula, all_of, any_of, atom, evaluate

_CONSTANTS = {"true": TRUE, "1": TRUE, "false": FALSE, "0": FALSE}
_BRACKETS = {"(": 1, ")": -1}
_LOOSEST_FIRST = (("->", "<->"), ("|", "||"), ("&", "&&"), ("U", "R", "W"))
_OPERATORS = "-> <-> | & U R W ! F G X X[!] F[<=k] G[<=k] at_most(n, ...)"


def holds(formula: str, trace: Sequence[Collection[str]]) -> bool:
    """Whether a formula holds on a finite trace. Each step lists the names that are true."""
    steps = []
    for step in trace:
        if isinstance(step, str) or not isinstance(step, Collection):
            raise InputError(f"a step of the trace is {step!r}. Give a collection of names.")
        true = [name for name in step if step[name]] if isinstance(step, dict) else step
        steps.append({call(*split_call(str(name))) for name in true})
    return evaluate(parse(formula), steps)


def parse(text: str) -> Formula:
    if not isinstance(text, str):
        raise InputError(f"the formula is {text!r}. Give it as text.")
    if len(text) > limits.FORMULA_CHARACTERS:
        raise InputError(
            f"the formula has {len(text):,} characters; the limit is "
            f"{limits.FORMULA_CHARACTERS:,}. Split it into several rules."
        )
    if max(accumulate(_BRACKETS.get(each, 0) for each in text), default=0) > limits.BRACKET_DEPTH:
        raise _too_deep()
    try:
        formula: Formula = _FORMULA.parse(text)
    except ParseError as error:
        raise InputError(_pointing_at(error.index, text)) from None
    level = [formula]
    for _ in range(limits.FORMULA_DEPTH):
        level = [arg for part in level for arg in part.args]
        if not level:
            return formula
    raise _too_deep()


def split_call(text: str) -> tuple[str, tuple[str, ...]]:
    """'put(cup, sink)' as its name and arguments."""
    name, _, rest = text.partition("(")
    inside = rest.strip().removesuffix(")").strip()
    return name.strip(), tuple(arg.strip() for arg in inside.split(",")) if inside else ()


def call(name: str, arguments: Sequence[str]) -> str:
    return f"{name}({', '.join(arguments)})" if arguments else name


def checked_bound(bound: int) -> int:
    if not 0 <= bound <= limits.BOUND:
        raise InputError(f"the count {bound:,} is out of range. Use 0 to {limits.BOUND:,}.")
    return bound


def _too_deep() -> InputError:
    return InputError(
        f"the formula is nested too deep: the limits are {limits.FORMULA_DEPTH} operators and "
        f"{limits.BRACKET_DEPTH} brackets. Split it into several rules, "
        "and write 'within k steps' as F[<=k]."
    )


def _pointing_at(position: int, text: str) -> str:
    ended = not text[position:].strip()
    position = len(text.rstrip()) if ended else position
    start = text.rfind("\n", 0, position) + 1
    line, column = text[start:].partition("\n")[0], position - start
    found = "the formula ends too soon" if ended else f"unexpected {line[column:].split()[0]!r}"
    left = max(0, column - 60)
    return (
        f"syntax error at column {column + 1}: {found}\n"
        f"    {line[left : column + 30].expandtabs(1)}\n    {' ' * (column - left)}^\n"
        f"The operators are: {_OPERATORS}"
    )


def _atom(text: str) -> Formula:
    return _CONSTANTS.get(text) or atom(call(*split_call(text)))


def _bracketed(opening: str, formula: Formula, _: str) -> Formula:
    if opening == "(":
        return formula
    return Formula("at_most", (formula,), bound=checked_bound(int(opening)))


def _prefixed(prefixes: list[str], formula: Formula) -> Formula:
    for prefix in reversed(prefixes):
        if "<=" in prefix:
            bound = checked_bound(int(prefix.partition("<=")[2].removesuffix("]")))
            formula = Formula(f"{prefix[0]}<=", (formula,), bound=bound)
        else:
            formula = Formula(prefix, (formula,))
    return formula


def _grouped(first: Formula, rest: list[tuple[str, Formula]], level: int = 0) -> Formula:
    """Operands and the operators between them as a tree. Each level groups to the right."""
    if not rest:
        return first
    runs: list[tuple[str, Formula, list[tuple[str, Formula]]]] = [("", first, [])]
    for operator, operand in rest:
        if operator in _LOOSEST_FIRST[level]:
            runs.append((operator, operand, []))
        else:
            runs[-1][2].append((operator, operand))
    parts = [_grouped(head, tail, level + 1) for _, head, tail in runs]
    if join := {"|": any_of, "&": all_of}.get(_LOOSEST_FIRST[level][0]):
        return join(parts)
    formula = parts.pop()
    for operator, _, _ in reversed(runs[1:]):
        formula = Formula(operator, (parts.pop(), formula))
    return formula


def _grammar() -> Parser:
    def token(pattern: str) -> Parser:
        return regex(rf"({pattern})\s*", group=1)

    name = token(r"(?!([FGX]+|[URW]|at_most)\b)\w+(\([^()&|!<>]*\))?")
    prefix = token(r"!|X\[!\]|[FG]\[\s*<=\s*[0-9]{1,9}\s*\]|[FGX](?=[FGX]*\b)")
    infix = token(r"<?->|\|\|?|&&?|[URW]\b")
    count = token(r"at_most\s*\(") >> token("[0-9]{1,9}") << token(",")

    formula = forward_declaration()
    bracketed = seq(token(r"\(") | count, formula, token(r"\)")).combine(_bracketed)
    primary = name.map(_atom) | bracketed
    operand = seq(prefix.many(), primary).combine(_prefixed)
    formula.become(seq(operand, seq(infix, operand).many()).combine(_grouped))
    return token("") >> formula


_FORMULA = _grammar()
