"""Breadth-first search of every run of a plan, in step with one rule's automaton."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from askwhen.rules.automaton import Automaton
from askwhen.rules.cube import Cube, overridden, restricted
from askwhen.rules.limits import Budget
from askwhen.rules.obligations import KEPT, State, may_end
from askwhen.rules.program import END, Node, Program
from askwhen.rules.statements import Unreadable
from askwhen.rules.world import World


class Point(NamedTuple):
    """The start of a tick: where the plan is, and the state of the world and of the rule."""

    position: int
    assumed: tuple[State, ...]
    known: Cube
    rule: State
    first: bool = False


class Move(NamedTuple):
    """A tick with its facts, or the end of the plan, which has no node."""

    facts: Cube
    node: Node | None
    to: Point


@dataclass(frozen=True, kw_only=True, slots=True)
class Course:
    """What the runs can come to while the rule is still open."""

    can_end: bool
    can_loop: bool


class Search:
    """Only the facts that the plan tests or the rule depends on are followed."""

    def __init__(
        self, program: Program, rule: Automaton, world: World, given: Cube, budget: Budget
    ) -> None:
        self._program, self._rule, self._budget = program, rule, budget
        self._around = world.around(program.facts | rule.facts, world.restrictive)
        self._may_stall = bool(world.restrictive)
        self._shows_ending = world.shows_ending(rule)
        known = restricted(given, self._around.facts)
        self._start = Point(program.start, self._around.start, known, rule.start, first=True)

    def counterexample(self) -> list[Move] | None:
        """The fewest ticks after which the rule is lost, or the plan ends without keeping it."""
        came_by: dict[Point, tuple[Point, Move] | None] = {self._start: None}
        queue = [self._start]
        for point in queue:
            if point.rule == KEPT:
                continue
            if not self._rule.alive(point.rule) and not point.first:
                if self._is_part_of_a_run(point):
                    return _path(point, came_by)
                continue
            for move in self._moves(point):
                if move.node is None:
                    if not may_end(move.to.rule):
                        return [*_path(point, came_by), move]
                elif move.to not in came_by:
                    came_by[move.to] = point, move
                    queue.append(move.to)
        return None

    def course(self, start: Point | None = None, *, until_kept: bool = False) -> Course:
        start = start or self._start
        edges: dict[Point, set[Point]] = {start: set()}
        queue, can_end = [start], False
        for point in queue:
            for move in self._moves(point):
                if move.node is None or (until_kept and move.to.rule == KEPT):
                    can_end = True
                    continue
                edges[point].add(move.to)
                if move.to not in edges:
                    edges[move.to] = set()
                    queue.append(move.to)
        return Course(can_end=can_end, can_loop=_has_cycle(edges))

    def _is_part_of_a_run(self, point: Point) -> bool:
        if not self._may_stall:
            return True
        course = self.course(point._replace(rule=KEPT))
        return course.can_end or course.can_loop

    def _moves(self, point: Point) -> Iterator[Move]:
        around, budget = self._around, self._budget
        for tested, position in self._program.run(point.position, point.known, budget):
            ways = around.ticks(point.assumed, overridden(point.known, tested), budget)
            if position == END:
                # A plan that ends without a further look at the world needs no further tick of it.
                if not ways and point.position == END:
                    ways = [(point.known, point.assumed)]
                yield from self._endings(point, ways)
                continue
            node = self._program.nodes[position]
            if ways and node.action is None:
                where = f"step {node.step}" if node.step else "the plan"
                raise Unreadable(f"{where} can loop without any action, so no time would pass")
            for known, assumed in ways:
                for cube, state in self._rule.moves(point.rule, node.action, known):
                    budget.spend(self._rule.effort(state))
                    facts = overridden(known, cube)
                    after = Point(node.then, assumed, around.after(facts, node.action), state)
                    yield Move(facts, node, after)

    def _endings(self, point: Point, ways: list[tuple[Cube, tuple[State, ...]]]) -> Iterator[Move]:
        for known, _ in ways:
            if point.first or not self._shows_ending:
                yield Move(known, None, point)
                return
            for cube, state in self._rule.moves(point.rule, None, known):
                yield Move(overridden(known, cube), None, point._replace(rule=state))


def _path(point: Point, came_by: dict[Point, tuple[Point, Move] | None]) -> list[Move]:
    moves = []
    while link := came_by[point]:
        point, move = link
        moves.append(move)
    return moves[::-1]


def _has_cycle(edges: dict[Point, set[Point]]) -> bool:
    """Peel off the points that nothing leads to; only cycles, and what follows them, remain."""
    incoming = Counter(target for targets in edges.values() for target in targets)
    peeled = [point for point in edges if not incoming[point]]
    for point in peeled:
        for target in edges[point]:
            incoming[target] -= 1
            if not incoming[target]:
                peeled.append(target)
    return len(peeled) < len(edges)
