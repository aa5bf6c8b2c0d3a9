"""From a formula's text to its tree."""

from collections.abc import Collection, Sequence
from functools import cache
from importlib.resources import files

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from askwhen.core.errors import InputError
from askwhen.rules import limits
from askwhen.rules.formula import FALSE, TRUE, Formula, all_of, any_of, atom, evaluate

_CONSTANTS = {"true": TRUE, "1": TRUE, "false": FALSE, "0": FALSE}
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
    try:
        formula = _parser().parse(text)
    except UnexpectedInput as error:
        raise InputError(_pointing_at(error, text)) from None
    assert isinstance(formula, Formula)
    level = [formula]
    for _ in range(limits.FORMULA_DEPTH):
        level = [arg for part in level for arg in part.args]
        if not level:
            return formula
    raise InputError(
        f"the formula is nested more than {limits.FORMULA_DEPTH} deep. Split it into several "
        "rules, and write 'within k steps' as F[<=k]."
    )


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


@v_args(inline=True)
class _ToFormula(Transformer[Token, Formula]):
    def binary(self, left: Formula, op: Token, right: Formula) -> Formula:
        return Formula(str(op), (left, right))

    def disjunction(self, *args: Formula) -> Formula:
        return any_of(args)

    def conjunction(self, *args: Formula) -> Formula:
        return all_of(args)

    def prefixed(self, op: Token, arg: Formula) -> Formula:
        if "<=" not in op:
            return Formula(str(op), (arg,))
        bound = int(op.partition("<=")[2].removesuffix("]"))
        return Formula(f"{op[0]}<=", (arg,), bound=checked_bound(bound))

    def at_most(self, opening: Token, arg: Formula) -> Formula:
        count = opening.partition("(")[2].removesuffix(",")
        return Formula("at_most", (arg,), bound=checked_bound(int(count)))

    def atom(self, text: Token) -> Formula:
        return _CONSTANTS.get(text) or atom(call(*split_call(text)))


@cache
def _parser() -> Lark:
    grammar = files("askwhen.rules").joinpath("formula.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", start="formula", transformer=_ToFormula())


def _pointing_at(error: UnexpectedInput, text: str) -> str:
    ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
    position = len(text.rstrip()) if ended else error.pos_in_stream or 0
    start = text.rfind("\n", 0, position) + 1
    line, column = text[start:].partition("\n")[0], position - start
    found = "the formula ends too soon" if ended else f"unexpected {line[column:].split()[0]!r}"
    left = max(0, column - 60)
    return (
        f"syntax error at column {column + 1}: {found}\n"
        f"    {line[left : column + 30].expandtabs(1)}\n    {' ' * (column - left)}^\n"
        f"The operators are: {_OPERATORS}"
    )
