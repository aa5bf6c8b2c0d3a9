"""From each skill's stake and calibration to what the gate does about it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from askwhen.core.plural import counted
from askwhen.gate.policies.fewest import Fewest
from askwhen.gate.policy import ALWAYS_ASK, Behaviour, Summary
from askwhen.gate.promise import Promise, percent
from askwhen.gate.ranking import Ranking
from askwhen.gate.stake import ACT, OTHERS, Stake


@dataclass(frozen=True, kw_only=True)
class Standing:
    """A skill's `stake`, its `level`, and how many calibration `episodes` proposed it.

    While `missing` is above 0, it needs that many more such episodes, and always asks. The level
    is None wherever it plays no part.
    """

    stake: Stake
    level: float | None
    episodes: int
    missing: int

    def __str__(self) -> str:
        if self.stake == ACT:
            return "acts whenever the rules allow, outside the promise"
        if isinstance(self.stake, str):
            return "always asks"
        target = percent(self.stake)
        if self.missing:
            more = counted(self.missing, "more labelled task allows", "more labelled tasks allow")
            return f"always asks, until {more} {target}"
        if self.level is None:
            return f"always asks, as no level keeps {target}"
        return f"promises {target}, from {counted(self.episodes, 'task')}"


def standings(promise: Promise, summaries: Mapping[str, Summary]) -> dict[str, Standing]:
    """For each skill that the stakes name, and for the others; nothing without stakes."""
    stakes = {**promise.stakes, OTHERS: promise.target} if promise.stakes else {}
    policy, found = promise.method, {}
    for name, stake in stakes.items():
        summary = summaries.get(name, Summary())
        count, missing, level = len(summary.levels), 0, math.inf
        if not isinstance(stake, str):
            missing = max(policy.episodes_needed(stake, promise.confidence) - count, 0)
            level = level if missing else policy.level_for(summary, stake, promise.confidence)
        kept = None if math.isinf(level) else level
        found[name] = Standing(stake=stake, level=kept, episodes=count, missing=missing)
    return found


def behaviour_for(promise: Promise, level: float, summaries: Mapping[str, Summary]) -> Behaviour:
    """The promise's policy at this level, or with stakes, at that of each skill."""
    made: dict[str | None, Behaviour] = {}
    for name, standing in standings(promise, summaries).items():
        policy, own = promise.method, standing.level
        if own is None:
            policy = _Fixed(f"{subject(name)} {standing}.", standing.stake == ACT, policy.converses)
            own = 0.0 if standing.stake == ACT else ALWAYS_ASK
        made[None if name == OTHERS else name] = Behaviour.calibrated(policy, own, promise.menu)
    return replace(Behaviour.calibrated(promise.method, level, promise.menu), by_skill=made)


def subject(name: str) -> str:
    """How a sentence about a group begins."""
    return "A skill without stakes of its own" if name == OTHERS else f"The skill {name}"


class _Fixed(Fewest):
    """Always asks, or `acts` at any probability, unless a veto or "none of these" is in the way."""

    def __init__(self, why: str, acts: bool, converses: bool) -> None:
        self._why, self._acts, self.converses = why, acts, converses

    def is_sure(self, ranking: Ranking, level: float) -> bool:
        is_lone_chance = len(ranking.scaled) == len(ranking.answers) == 1 and not ranking.veto
        return self._acts and (ranking.confidence > 0 or is_lone_chance)

    def why_sure(self, ranking: Ranking, level: float) -> str:
        return self._why

    def why_unsure(self, ranking: Ranking, level: float) -> str:
        return self._why
