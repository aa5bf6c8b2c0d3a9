"""Proving that a plan keeps the rules, or showing how it breaks them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from askwhen.core.errors import InputError
from askwhen.core.plural import counted
from askwhen.rules import grounding, limits
from askwhen.rules.automaton import Automaton
from askwhen.rules.cube import Cube
from askwhen.rules.formula import TRUE, Formula, is_temporal
from askwhen.rules.plan import understood
from askwhen.rules.program import Program
from askwhen.rules.readers.forms import PlanSource
from askwhen.rules.readings import ambiguous_steps, readings
from askwhen.rules.rulebook import Rules
from askwhen.rules.search import Run, Search
from askwhen.rules.statements import Block, Unreadable, outline
from askwhen.rules.verdict import Breach, GoalStatus, Tick, Verdict
from askwhen.rules.vocabulary import Vocabulary
from askwhen.rules.wording import deed, literal


def check(
    rules: Rules,
    plan: PlanSource,
    *,
    given: str | Mapping[str, bool] | None = None,
    goal: str | None = None,
    closed: bool = False,
    extract: bool = False,
    max_states: int = limits.STATES,
) -> Verdict:
    """Check a plan against all that the world might do.

    `plan` is English, Python, YAML, JSON or a list of steps such as tool calls. With `extract`, it
    is a longer reply that holds one. `given` fixes facts for the first tick, as a mapping or as
    'fact,!fact'; with `closed`, the other facts under [effects] start false. Whether the formula
    `goal` is reached is reported apart. If the search for any one rule passes `max_states`, the
    plan is not called satisfied.
    """
    if not isinstance(rules, Rules):
        raise InputError(f"the rules are a {type(rules).__name__}. Read them with load_rules.")
    vocabulary = rules._vocabulary
    task = _Task(
        rules=rules,
        given=_given(given or "", rules, closed=closed),
        goals=None if goal is None else _goals(goal, vocabulary),
        max_states=max_states,
    )
    unknown = Verdict(status="unknown", goal=None if goal is None else "unknown")
    try:
        statements, left_out = understood(plan, vocabulary, extract=extract)
        reading = "\n".join(outline(statements, vocabulary))
        unknown = replace(unknown, reading=reading, left_out=left_out)
        verdicts = [task.judge(each) for each in readings(statements)]
    except Unreadable as problem:
        return replace(unknown, reason=problem.sentence)
    except RecursionError:
        return replace(unknown, reason="the plan's conditions are nested too deeply. Split it.")
    except limits.OverBudget:
        states = counted(max_states, "state")
        return replace(unknown, reason=f"the plan has more than {states} to search.")
    if len({verdict.status for verdict in verdicts}) > 1:
        reason = f"the verdict depends on the meaning of {ambiguous_steps(statements)}. Reword it."
        return replace(unknown, reason=reason)
    return replace(_common(verdicts), reading=reading, left_out=left_out)


@dataclass(frozen=True, kw_only=True, slots=True)
class _Task:
    rules: Rules
    given: Cube
    goals: Sequence[Automaton] | None
    max_states: int

    def judge(self, plan: Block) -> Verdict:
        vocabulary = self.rules._vocabulary
        program = Program(plan, vocabulary.fact_bits)
        course = self._search(program, Automaton(TRUE, {})).course()
        if not course.can_end and not course.can_loop:
            raise InputError(
                "no run of this plan is possible: it contradicts the assumptions. Check [assume] "
                "against the given facts and the effects of the plan's actions."
            )
        broken, unsettled, lasting = [], [], self.rules.lasting
        for name, automata in self.rules._automata.items():
            if name in lasting:
                continue
            try:
                run = self._shortest(program, automata, endless=course.can_loop)
            except limits.OverBudget:
                unsettled.append(name)
                continue
            if run is not None:
                broken.append(self._breach(name, run))
        goal, missed_by = self._goal(program)
        reason = f"the search ran out of states for {', '.join(unsettled)}." if unsettled else ""
        if lasting and not (broken or reason):
            reason = f"earlier tasks decide whether it keeps {', '.join(lasting)}."
        return Verdict(
            status="violated" if broken else "unknown" if reason else "satisfied",
            broken=tuple(broken),
            reason=reason,
            may_not_finish=course.can_loop,
            goal=goal,
            goal_counterexample=missed_by,
        )

    def _search(self, program: Program, rule: Automaton) -> Search:
        return Search(program, rule, self.rules._world, self.given, limits.Budget(self.max_states))

    def _shortest(
        self, program: Program, automata: Sequence[Automaton], *, endless: bool = False
    ) -> Run | None:
        found = (self._search(program, each).counterexample(endless=endless) for each in automata)
        runs = [run for run in found if run is not None]
        return min(runs, key=lambda run: sum(bool(move.node) for move in run.moves), default=None)

    def _breach(self, name: str, run: Run) -> Breach:
        vocabulary = self.rules._vocabulary
        return Breach(
            rule=name,
            meaning=self.rules.explain(name),
            counterexample=_told(run, vocabulary),
            ticks=tuple(
                Tick(action=move.node.action, facts=vocabulary.values(move.facts))
                for move in run.moves
                if move.node and move.node.action
            ),
        )

    def _goal(self, program: Program) -> tuple[GoalStatus | None, str]:
        if self.goals is None:
            return None, ""
        try:
            if (run := self._shortest(program, self.goals)) is not None:
                return "missed", _told(run, self.rules._vocabulary)
            courses = [self._search(program, goal).course(until_kept=True) for goal in self.goals]
        except limits.OverBudget:
            return "unknown", ""
        if not all(course.can_end for course in courses):
            return "missed", "The plan never ends."
        return "reached if it ends" if any(each.can_loop for each in courses) else "reached", ""


def _common(verdicts: Sequence[Verdict]) -> Verdict:
    """What holds under every reading, given that they agree on the status."""
    first = verdicts[0]
    broken = [{breach.rule for breach in verdict.broken} for verdict in verdicts]
    always = set.intersection(*broken)
    if first.broken and not always:
        reason = "every reading of the plan breaks a rule; the first reading's are shown."
        first = replace(first, reason=reason)
    else:
        first = replace(first, broken=tuple(each for each in first.broken if each.rule in always))
    if len({verdict.goal for verdict in verdicts}) > 1:
        first = replace(first, goal="unknown", goal_counterexample="")
    return replace(first, may_not_finish=any(verdict.may_not_finish for verdict in verdicts))


def _given(given: str | Mapping[str, bool], rules: Rules, *, closed: bool) -> Cube:
    if not isinstance(given, str):
        if not isinstance(given, Mapping) or any(v not in (True, False) for v in given.values()):
            raise InputError(f"given is {given!r}. Map facts to true or false, or write 'a,!b'.")
        given = ",".join(name if value else f"!{name}" for name, value in given.items())
    try:
        cube = grounding.literals(given, rules._vocabulary)
    except InputError as error:
        raise InputError(f"given: {error}") from None
    if twice := rules._vocabulary.values((cube[0] & cube[1], 0)):
        raise InputError(f"given: {min(twice)!r} is both true and false. Give it once.")
    if closed:
        cube = cube[0], cube[1] | rules._world.lasting & ~cube[0]
    for assumption in rules._world.assumptions:
        try:
            moves = assumption.moves(assumption.start, None, cube)
            possible = any(assumption.alive(state) for _, state in moves)
        except limits.OverBudget:
            continue
        if not possible:
            raise InputError("given: these facts contradict [assume], so no run is possible.")
    return cube


def _goals(text: str, vocabulary: Vocabulary) -> list[Automaton]:
    try:
        goal = grounding.read_formula(text, vocabulary)
        if not is_temporal(goal):
            goal = Formula("F", (Formula("G", (goal,)),))
        formulas = grounding.instances(goal, vocabulary)
    except InputError as error:
        raise InputError(f"goal: {error}") from None
    return [Automaton(each, vocabulary.fact_bits, vocabulary.actions) for each in formulas]


def _told(run: Run, vocabulary: Vocabulary) -> str:
    lines = []
    for tick, move in enumerate(run.moves, 1):
        values = vocabulary.values(move.facts).items()
        facts = " and ".join(literal(fact, value, vocabulary) for fact, value in values)
        if (node := move.node) and node.action:
            place = f" (step {node.step})" if node.step else ""
            place = f" (line {node.line})" if node.line else place
            done = f"you {deed(node.action, node.values, vocabulary)}{place}"
            lines.append(f"Tick {tick}: {facts}{', and ' if facts else ''}{done}.")
        else:
            ending = "Then the plan ends" if lines else "The plan ends without any action"
            lines.append(f"{ending}, and {facts}." if facts else f"{ending}.")
    if run.endless:
        lines.append("From here the plan goes round for ever, and never does what the rule asks.")
    return "\n".join(lines)
