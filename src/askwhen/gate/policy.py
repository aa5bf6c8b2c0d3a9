"""What a policy is: a family of behaviours, ordered by a level of caution, and its calibration."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from askwhen.conformal.levels import past_rounding
from askwhen.conformal.quantile import episodes_needed, threshold
from askwhen.core.question import Question
from askwhen.gate.ranking import Ranking, surest
from askwhen.gate.steps import Episodes
from askwhen.gate.tops import top_skill

ALWAYS_ASK = 1.0


@dataclass(frozen=True, kw_only=True)
class Trial:
    """At `level`, the gate acted alone in `acted` episodes, and wrongly in `wrong` of them."""

    level: float
    acted: int
    wrong: int


@dataclass(frozen=True, kw_only=True)
class Summary:
    """What a policy keeps of the calibration episodes: enough to find the level for any promise.

    `levels` are in order, and the drift alarm ranks each audit among them. For a promise about
    steps, `units` has the least level of each step, by episode or by person.
    """

    levels: tuple[float, ...] = ()
    trials: tuple[Trial, ...] = ()
    units: tuple[tuple[float, ...], ...] = ()


class Policy(ABC):
    """A new one is a file in `policies`. By default it is calibrated by one quantile."""

    name: str
    describes: str
    # The end of "at least 90% of tasks like these ...", and the figure that measures it.
    promises = "will succeed: the gate acts rightly, or asks with a right answer on its menu"
    figure = "success"
    has_average_form = True
    # Whether a step that succeeds from some level on is all that it promises.
    has_step_form = True
    # Whether it asks about a call's parts, and may act between two questions. Its summary takes
    # long, so only its own gates keep one.
    converses = False

    @abstractmethod
    def is_sure(self, ranking: Ranking, level: float) -> bool:
        """Whether to commit to the top answer."""

    @abstractmethod
    def menu_size(self, ranking: Ranking, level: float, menu: int) -> int:
        """How many of the top answers a question offers."""

    @abstractmethod
    def why_sure(self, ranking: Ranking, level: float) -> str: ...

    @abstractmethod
    def why_unsure(self, ranking: Ranking, level: float) -> str: ...

    @abstractmethod
    def least_levels(self, episodes: Episodes, menu: int) -> list[float]:
        """The level from which on each episode succeeds."""

    def watched_levels(self, episodes: Episodes, menu: int) -> list[float]:
        """The level from which on each episode is as the promise wants it."""
        return self.least_levels(episodes, menu)

    def summarize(self, episodes: Episodes, menu: int) -> Summary:
        return Summary(levels=tuple(sorted(self.watched_levels(episodes, menu))))

    def level_for(self, summary: Summary, target: float, confidence: float | None) -> float:
        """The least cautious level that keeps the promise; infinity if there is none."""
        return threshold(summary.levels, target, confidence)

    def episodes_needed(self, target: float, confidence: float | None) -> int:
        return episodes_needed(target, confidence)

    def kept(self, *, succeeded: bool, acted: bool, wrong_alone: bool) -> bool | None:
        """Whether an episode was as promised; None if the promise does not speak of it."""
        return succeeded


class Move(NamedTuple):
    """Commit to the top answer of view number `view`, or ask with its first `menu` answers."""

    commits: bool
    view: int
    menu: int


@dataclass(frozen=True, kw_only=True)
class Behaviour:
    """A policy at one level, or with stakes a behaviour `by_skill`, with None for the others."""

    policy: Policy
    level: float
    menu: int
    by_skill: Mapping[str | None, "Behaviour"] = field(default_factory=dict, hash=False)

    @classmethod
    def calibrated(cls, policy: Policy, level: float, menu: int) -> "Behaviour":
        """What a gate does whose calibration gave this level."""
        return cls(policy=policy, level=past_rounding(level), menu=menu)

    def at(self, row: Question, ranking: Ranking, answer: int | None = None) -> "Behaviour":
        """The behaviour towards the ranking's top answer, or towards `answer`."""
        if not self.by_skill:
            return self
        return self.by_skill.get(top_skill(row, ranking, answer), self.by_skill[None])

    def move(self, row: Question, looks: Sequence[Ranking]) -> Move:
        """Commit at the first view that is sure enough; otherwise ask about the surest."""
        for view, ranking in enumerate(looks):
            own = self.at(row, ranking)
            if own.policy.is_sure(ranking, own.level) or ranking.must_refuse:
                return Move(True, view, 1)
        view = surest(looks)
        own = self.at(row, looks[view])
        # A proposed call is always shown, since the person can decline it.
        size = 1 if row.proposed else own.policy.menu_size(looks[view], own.level, own.menu)
        return Move(False, view, size)
