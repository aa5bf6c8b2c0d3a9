"""Each person's rows in order, at many levels at once.

What is remembered depends on where the gate asked, and so on its level. Levels that have asked
at the same steps so far share a branch, which is scored once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from askwhen.conformal.risk import levels_of_losses
from askwhen.core import limits
from askwhen.core.progress import progress
from askwhen.core.question import Question
from askwhen.core.remembered import Memories, Remembered
from askwhen.core.scorer import Scorer, Storable
from askwhen.core.veto import Veto
from askwhen.gate.episode import Episode
from askwhen.gate.memory.people import by_person
from askwhen.gate.memory.recalling import case_of, recalled
from askwhen.gate.memory.standing import can_remember, ordered
from askwhen.gate.outcomes import Outcome, play
from askwhen.gate.policy import Behaviour
from askwhen.gate.promise import Promise
from askwhen.gate.ranking import REFUSE
from askwhen.gate.scope import Scope
from askwhen.gate.scoring import Scored, score_rows
from askwhen.gate.steps import Episodes, Step, best_of, rank_step
from askwhen.scorers.recall.recall import Case, Recall

if TYPE_CHECKING:
    from askwhen.rules import Rules

_TAILS = [1e-5, 1e-4, 0.001, 0.003, 0.01]
_MENUS = [*range(2, 11), 15, 20, 30, 50, 100, 1000, limits.OPTIONS]
# Fixed, since a level chosen by the labels would not keep the promise.
GRID = sorted(
    {*_TAILS, *(n / 50 for n in range(51)), *(1 - t for t in _TAILS), *map(float, _MENUS)}
)


class _Branch(NamedTuple):
    """The `levels` in it are positions in the grid."""

    levels: Sequence[int]
    answers: tuple[Remembered, ...]
    episode: Episode


@dataclass(frozen=True, kw_only=True)
class Replay:
    """`scored` are labelled rows that only the scorer has seen so far."""

    scored: Sequence[Scored]
    promise: Promise
    scorer: Scorer
    recall: Recall
    vetoes: Sequence[Veto]
    rules: "Rules | None"
    scope: Scope | None

    def least_levels(self) -> list[list[float]]:
        """For each person, a level for each step, as conformal risk control reads them."""
        units = []
        for episodes in progress(self._people(), "Replaying"):
            failed, steps = [0] * len(GRID), 0
            for _, outcomes in self._played(episodes, GRID):
                failed = [n + (not o.succeeded) for n, o in zip(failed, outcomes, strict=True)]
                steps += 1
            units += [levels_of_losses(GRID, failed, steps)] if steps else []
        return units

    def episodes_at(self, level: float) -> Episodes:
        """The episodes as the gate meets them at this level, person by person."""
        ranked: dict[tuple[int, int], list[Step]] = {}
        for person, episodes in enumerate(self._people()):
            for number, (outcome,) in self._played(episodes, [level]):
                ranked.setdefault((person, number), []).append(outcome.step)
        return list(ranked.values())

    def _people(self) -> list[list[list[int]]]:
        return by_person([one.question for one in self.scored])

    def _played(
        self, episodes: Sequence[Sequence[int]], grid: Sequence[float]
    ) -> Iterator[tuple[int, list[Outcome]]]:
        """For each step under the promise: its episode's number, and its outcome at each level."""
        method, menu = self.promise.method, self.promise.menu
        behaviours = [Behaviour.calibrated(method, level, menu) for level in grid]
        branches = [_Branch(range(len(grid)), (), Episode(self.rules, can_ask=True))]
        for number, positions in enumerate(episodes):
            branches = [
                branch._replace(episode=Episode(self.rules, can_ask=True)) for branch in branches
            ]
            for position in positions:
                one, is_last = self.scored[position], position == positions[-1]
                is_promised = ordered(self.promise, one.question) is None
                outcomes: dict[int, Outcome] = {}
                before, branches = branches, []
                for branch, scored in zip(before, self._scored(one, before), strict=True):
                    step = rank_step(branch.episode, scored, self.scope, is_last=is_last)
                    own = _outcomes(step, [behaviours[level] for level in branch.levels])
                    outcomes.update(zip(branch.levels, own, strict=True))
                    branches += _split(branch, own) if is_promised else [branch]
                if is_promised:
                    yield number, [outcomes[level] for level in range(len(grid))]

    def _scored(self, one: Scored, branches: Sequence[_Branch]) -> list[Scored]:
        rows = [_knowing(one.question, branch.answers) for branch in branches]
        cases: list[tuple[Scored, Case | None]]
        if _may_read_memory(self.scorer) and any(branch.answers for branch in branches):
            cases = [(own, case_of(own)) for own in score_rows(self.scorer, rows)]
        else:
            case = case_of(one)
            cases = [(one._replace(question=row), case) for row in rows]
        return recalled(self.recall, self.vetoes, cases)


def _may_read_memory(scorer: Scorer) -> bool:
    """None of ours reads `remembered`, but a user's own may."""
    return not all(isinstance(one, Storable) for one in getattr(scorer, "scorers", [scorer]))


def _knowing(row: Question, answers: Sequence[Remembered]) -> Question:
    if not answers:
        return row
    known = Memories((*row.remembered, *answers)).bearing_on(row.instruction, row.context)
    return replace(row, remembered=known)


def _outcomes(step: Step, behaviours: Sequence[Behaviour]) -> list[Outcome]:
    """At rising levels. Caution only grows, so between two that do the same, all do."""

    def between(low: int, first: Outcome, high: int, last: Outcome) -> list[Outcome]:
        if high - low < 2 or first[1:] == last[1:]:
            return [first] * (high - low)
        middle = (low + high) // 2
        (outcome,) = play(behaviours[middle], [step])
        return between(low, first, middle, outcome) + between(middle, outcome, high, last)

    (first,) = play(behaviours[0], [step])
    (last,) = play(behaviours[-1], [step]) if len(behaviours) > 1 else (first,)
    return [*between(0, first, len(behaviours) - 1, last), last]


def _split(branch: _Branch, outcomes: Sequence[Outcome]) -> Iterator[_Branch]:
    """The branch's levels, parted by what the step leaves in memory."""
    parts: dict[int | None, list[int]] = {}
    for level, outcome in zip(branch.levels, outcomes, strict=True):
        parts.setdefault(_answered(outcome), []).append(level)
    row = outcomes[0].step.row
    for answer, levels in parts.items():
        answers = branch.answers
        if answer is not None:
            choice = row.options[answer]
            answers += (
                Remembered(instruction=row.instruction, context=row.context, choice=choice),
            )
        yield _Branch(levels, answers, branch.episode.fork() if len(parts) > 1 else branch.episode)


def _answered(outcome: Outcome) -> int | None:
    """The action in which a question ends. A menu that lacks the answer is followed by another."""
    step = outcome.step
    if outcome.kind != "ask" or not can_remember(step.row):
        return None
    if outcome.dialogue:
        return None if outcome.dialogue.answer == REFUSE else outcome.dialogue.answer
    return best_of(step.looks, step.right - {REFUSE})
