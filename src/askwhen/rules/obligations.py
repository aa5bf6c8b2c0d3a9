"""What a formula still asks of the rest of a trace, kept in a canonical form."""

from askwhen.rules.limits import OverBudget

# (term, rank, strong): the term must hold from the next tick on, which must exist if `strong`.
# A counting term keeps its count in `rank`, signed so that a higher rank asks for more. Merging
# by rank is what keeps "within k steps" at k states rather than 2^k.
Obligation = tuple[int, int, bool]
Clause = frozenset[Obligation]
# Any one clause will do, and all of that clause's obligations must be met.
State = frozenset[Clause]

KEPT: State = frozenset({frozenset()})
BROKEN: State = frozenset()

_MOST_CLAUSES = 256


def owing(term: int, rank: int, strong: bool) -> State:
    return frozenset({frozenset({(term, rank, strong)})})


def may_end(state: State) -> bool:
    return any(not any(strong for _, _, strong in clause) for clause in state)


def both(one: State, other: State) -> State:
    if one == KEPT or other == KEPT:
        return other if one == KEPT else one
    if len(one) * len(other) > _MOST_CLAUSES:
        raise OverBudget
    return _weakest({_merged(a, b) for a in one for b in other})


def either(one: State, other: State) -> State:
    if not one or not other:
        return one or other
    if len(one) + len(other) > _MOST_CLAUSES:
        raise OverBudget
    return _weakest(set(one | other))


def _merged(one: Clause, other: Clause) -> Clause:
    hardest: dict[int, Obligation] = {}
    for term, rank, strong in one | other:
        _, old_rank, old_strong = hardest.get(term, (term, rank, strong))
        hardest[term] = term, max(rank, old_rank), strong or old_strong
    return frozenset(hardest.values())


def _weakest(clauses: set[Clause]) -> State:
    return frozenset(a for a in clauses if not any(b is not a and _implies(a, b) for b in clauses))


def _implies(one: Clause, other: Clause) -> bool:
    return all(
        any(t == term and r >= rank and s >= strong for t, r, s in one)
        for term, rank, strong in other
    )
