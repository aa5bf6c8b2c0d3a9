"""How each policy behaves at a level of caution."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from askwhen.gate.ranking import Ranking


class Move(NamedTuple):
    """Commit to the top answer of view number `view`, or ask with its first `menu` answers."""

    commits: bool
    view: int
    menu: int


@dataclass(frozen=True, kw_only=True)
class Behaviour:
    """`precise` behaves as `fewest` does; only the choice of its level differs."""

    policy: str
    level: float
    menu: int

    def move(self, looks: Sequence[Ranking]) -> Move:
        """Commit at the first view that is sure enough; otherwise ask about the surest."""
        for view, ranking in enumerate(looks):
            if ranking.must_refuse or self._is_sure(ranking):
                return Move(True, view, 1)
        view = surest(looks)
        if self.policy == "sets":
            size = self._set_size(looks[view])
        else:
            size = max(self.menu, int(min(self.level, len(looks[view].answers))))
        return Move(False, view, size)

    def _is_sure(self, ranking: Ranking) -> bool:
        if self.policy != "sets":
            return ranking.confidence > self.level
        none_in_set = ranking.none is not None and 1 - ranking.none <= self.level
        return not none_in_set and self._set_size(ranking) == 1

    def _set_size(self, ranking: Ranking) -> int:
        # Compared as 1 - p, exactly as in calibration: turning the level back would lose ties.
        return sum(1 - p <= self.level for p in ranking.probabilities)


def surest(looks: Sequence[Ranking]) -> int:
    """The first of the most confident views."""
    if len(looks) == 1:
        return 0
    return max(range(len(looks)), key=lambda view: looks[view].confidence)
