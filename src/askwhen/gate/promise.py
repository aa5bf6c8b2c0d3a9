"""What a gate promises."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from itertools import islice
from numbers import Integral
from typing import Any, cast

from askwhen.conformal.quantile import as_decimal
from askwhen.conformal.risk import risk_threshold
from askwhen.core.errors import InputError
from askwhen.gate.policies import DIALOGUE, FEWEST, POLICIES
from askwhen.gate.policy import Policy, Summary
from askwhen.gate.stake import ACT, ASK, Stake, StakesLike, read_stakes
from askwhen.gate.steps import Episodes

PER = ("episode", "step")


@dataclass(frozen=True, kw_only=True)
class Promise:
    """`confidence` is None for a promise that holds on average over calibration sets.

    With `stakes`, each skill named has its own promise, and `target` is for the others together.
    It is `per` episode, or per step: for the share of steps that succeed.
    """

    target: float
    confidence: float | None
    policy: str
    menu: int
    stakes: Mapping[str, Stake] = field(default_factory=dict, hash=False)
    per: str = "episode"

    def __post_init__(self) -> None:
        object.__setattr__(self, "stakes", read_stakes(self.stakes))
        for name in ("target", "confidence") if self.confidence is not None else ("target",):
            object.__setattr__(self, name, float(as_decimal(name, getattr(self, name))))
        if self.policy not in POLICIES:
            raise InputError(f"{self.policy!r} is no policy. Use one of: {', '.join(POLICIES)}.")
        if self.confidence is None and not self.method.has_average_form:
            raise InputError(
                f"The policy {self.policy!r} has no on-average form. Give a confidence."
            )
        if not isinstance(self.menu, Integral) or self.menu < 1:
            raise InputError(f"The menu size is {self.menu!r}. Give a whole number, 1 or more.")
        object.__setattr__(self, "menu", int(self.menu))
        if self.per not in PER:
            raise InputError(f"A promise cannot be per {self.per!r}. Use episode or step.")
        if self.per == "step" and not self.method.has_step_form:
            raise InputError(
                f"The policy {self.policy!r} has no promise for each step. Use --policy fewest."
            )
        if self.per == "step" and self.stakes:
            raise InputError(
                "Stakes make a promise about the whole tasks that propose each skill. Leave out "
                "--per step, or the stakes."
            )

    @property
    def method(self) -> Policy:
        """The policy that `policy` names."""
        return POLICIES[self.policy]

    @property
    def figure(self) -> str:
        """The name of the figure that is promised."""
        return "step_success" if self.per == "step" else self.method.figure

    def summarize(self, episodes: Episodes) -> Summary:
        """What the level depends on, where no episode depends on another."""
        if self.per == "episode":
            return self.method.summarize(episodes, self.menu)
        alone = [[step] for steps in episodes for step in steps]
        levels = iter(self.method.least_levels(alone, self.menu))
        units = tuple(tuple(islice(levels, len(steps))) for steps in episodes)
        return Summary(levels=tuple(sorted(map(max, units))), units=units)

    def level_for(self, summary: Summary) -> float:
        """The least cautious level that keeps the promise; infinity if there is none."""
        if self.per == "step":
            return risk_threshold(summary.units, self.target, self.confidence)
        return self.method.level_for(summary, self.target, self.confidence)

    def as_json(self) -> dict[str, Any]:
        """Without the settings that are not in use, which a gate's identity leaves out."""
        return {name: value for name, value in asdict(self).items() if value not in ({}, "episode")}

    def __str__(self) -> str:
        how_sure = (
            "On average over calibration sets"
            if self.confidence is None
            else f"With {percent(self.confidence)} confidence"
        )
        what = self.method.promises
        if self.per == "step":
            share = f"{percent(self.target)} of the steps of tasks like these"
            return f"{how_sure}, at least {share} {what}."
        if not self.stakes:
            return f"{how_sure}, at least {percent(self.target)} of tasks like these {what}."
        words = {ASK: "always asks", ACT: "lies outside the promise"}
        marks = [f" {n} {words[one]}." for n, one in self.stakes.items() if isinstance(one, str)]
        shares = [
            f"{percent(stake)} of the tasks that propose {name}, "
            for name, stake in self.stakes.items()
            if not isinstance(stake, str)
        ]
        others = f"{'and ' * bool(shares)}{percent(self.target)} of the tasks that propose"
        return (
            f"{how_sure}, at least {''.join(shares)}{others} another skill {what}.{''.join(marks)}"
        )


def promise_for(
    target: float,
    confidence: float | None,
    policy: str | None,
    menu: int,
    stakes: StakesLike,
    per: str,
    *,
    has_skills: bool,
) -> Promise:
    """From a user's settings, in which the policy may be left out and the stakes be text."""
    return Promise(
        target=target,
        confidence=confidence,
        policy=policy if policy is not None else (DIALOGUE if has_skills else FEWEST).name,
        menu=menu,
        stakes=cast(Mapping[str, Stake], stakes),  # A Promise reads them.
        per=per,
    )


def needed_for(promise: Promise) -> int:
    """The fewest calibration episodes from which the promise can be made."""
    return promise.method.episodes_needed(promise.target, promise.confidence)


def percent(share: float) -> str:
    """A chosen share, unrounded: 0.999 is 99.9%."""
    return f"{(Decimal(str(share)) * 100).normalize():f}%"
