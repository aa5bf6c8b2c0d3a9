"""Checking one action at a time, as a task goes on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from askwhen.rules.automaton import Automaton
from askwhen.rules.cube import ANYTHING, Cube, overridden
from askwhen.rules.limits import STATES, Budget, OverBudget
from askwhen.rules.obligations import State
from askwhen.rules.vocabulary import Vocabulary
from askwhen.rules.world import Situation, World

UNDECLARED = "undeclared action"

_CACHED_STEPS = 10_000

# Every state that a rule may be in, given that some facts went unobserved. Empty once the
# possibilities have outgrown the budget, from when on the rule blocks every action.
_Belief = frozenset[tuple[State, Situation]]


class _Watch:
    """Follows one instance of one rule."""

    def __init__(self, name: str, rule: Automaton, world: World) -> None:
        self.name = name
        self._rule = rule
        self._around = world.around(rule.facts)
        self._looks_ahead = world.shows_ending(rule)
        self._facts = self._around.facts
        self._steps: dict[tuple[_Belief, str | None, int, int], tuple[bool, _Belief]] = {}
        self.start: _Belief = frozenset({(rule.start, (self._around.start, ANYTHING))})

    def step(self, belief: _Belief, action: str | None, seen: Cube) -> tuple[bool, _Belief]:
        """Whether the action could break the rule, and the belief once it has happened."""
        if not self._around.lasting and action not in self._rule.actions:
            action = None
        key = belief, action, seen[0] & self._facts, seen[1] & self._facts
        result = self._steps.get(key)
        if result is None:
            if len(self._steps) > _CACHED_STEPS:
                self._steps.clear()
            try:
                result = self._work_out(belief, action, key[2:])
            except OverBudget:
                result = True, frozenset()
            self._steps[key] = result
        return result

    def _work_out(self, belief: _Belief, action: str | None, seen: Cube) -> tuple[bool, _Belief]:
        budget = Budget(STATES)
        outcomes = list(self._outcomes(belief, action, seen, budget))
        if not outcomes:
            # What was seen contradicts the assumptions, so they say nothing about this tick.
            outcomes = [
                (state, following, (assumed, self._around.after(overridden(known, cube), action)))
                for state, (assumed, memory) in belief
                for known in [overridden(memory, seen)]
                for cube, following in self._rule.moves(state, action, known)
            ]
        kept = frozenset((new, where) for _, new, where in outcomes if self._rule.alive(new))
        breaks = not kept or not all(self._rule.alive(new) for _, new, _ in outcomes)
        if self._looks_ahead and not breaks:
            ahead = self._outcomes(kept, None, ANYTHING, budget)
            breaks = not all(self._rule.alive(new) for _, new, _ in ahead)
        # A rule that was broken anyway goes on from where it stood, rather than lapse or jam.
        return breaks, kept or frozenset((old, where) for old, _, where in outcomes)

    def _outcomes(
        self, belief: _Belief, action: str | None, seen: Cube, budget: Budget
    ) -> Iterator[tuple[State, State, Situation]]:
        for state, (assumed, memory) in belief:
            for known, assumed_next in self._around.ticks(
                assumed, overridden(memory, seen), budget
            ):
                for cube, following in self._rule.moves(state, action, known):
                    budget.spend(self._rule.effort(following))
                    memory_next = self._around.after(overridden(known, cube), action)
                    yield state, following, (assumed_next, memory_next)


@dataclass(frozen=True, slots=True, repr=False)
class Monitor:
    """Where a task stands under a set of rules. Get the first one from `Rules.monitor()`.

    `facts` are what holds as the action begins. One that is missing is unknown, unless earlier
    effects or the assumptions settle it; one that the rules do not declare is ignored.
    """

    _vocabulary: Vocabulary
    _watches: tuple[_Watch, ...]
    _beliefs: tuple[_Belief, ...]

    def blocks(self, facts: Mapping[str, bool], action: str) -> tuple[str, ...]:
        """The rules that the action could break, whatever the unknown facts are. Empty: allowed.

        An action that the rules do not declare gives ("undeclared action",).
        """
        name = self._vocabulary.action(action)
        if name is None:
            return (UNDECLARED,)
        seen = self._vocabulary.cube(facts)
        pairs = zip(self._watches, self._beliefs, strict=True)
        broken = [watch.name for watch, belief in pairs if watch.step(belief, name, seen)[0]]
        return tuple(dict.fromkeys(broken))

    def after(self, facts: Mapping[str, bool], *actions: str) -> "Monitor":
        """The monitor once one of `actions` has happened. This one stays as it is."""
        if not actions:
            return self
        seen = self._vocabulary.cube(facts)
        pairs = list(zip(self._watches, self._beliefs, strict=True))
        first, *others = (
            [watch.step(belief, name, seen)[1] for watch, belief in pairs]
            for name in set(map(self._vocabulary.action, actions))
        )
        for other in others:
            first = [a | b if a and b else frozenset() for a, b in zip(first, other, strict=True)]
        return Monitor(self._vocabulary, self._watches, tuple(first))


def first_monitor(
    rules: Mapping[str, Sequence[Automaton]], world: World, vocabulary: Vocabulary
) -> Monitor:
    each = [_Watch(name, rule, world) for name, automata in rules.items() for rule in automata]
    return Monitor(vocabulary, tuple(each), tuple(watch.start for watch in each))
