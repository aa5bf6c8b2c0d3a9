"""The figures by which a gate is judged."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from askwhen.gate.outcomes import Outcome, tally_alone


@dataclass(frozen=True, kw_only=True)
class Figures:
    """Shares are fractions.

    Of episodes: `success`, `wrong_alone` (a wrong action without asking) and `episodes_asking`.
    Of steps: `help_rate`, `refuse_rate`, and `no_answer_rate` (no option was acceptable).
    `precision` is the share without a wrong action among the `acted` episodes that held an action
    taken alone. `menu_size` is the mean over the steps that ask, and `set_size` over all steps,
    where one that does not ask counts 1. `views` is the mean number of looks in a step.
    """

    episodes: int
    steps: int
    success: float
    help_rate: float
    wrong_alone: float
    refuse_rate: float
    menu_size: float
    set_size: float
    episodes_asking: float
    no_answer_rate: float
    acted: int
    precision: float | None
    views: float


def measure(episodes: Sequence[Sequence[Outcome]]) -> Figures:
    """The figures of at least one episode."""
    steps = [outcome for outcomes in episodes for outcome in outcomes]
    menus = [outcome.shown for outcome in steps if outcome.kind == "ask"]
    acted, wrong = tally_alone(episodes)
    return Figures(
        episodes=len(episodes),
        steps=len(steps),
        success=fmean([all(o.succeeded for o in outcomes) for outcomes in episodes]),
        help_rate=len(menus) / len(steps),
        wrong_alone=fmean([any(o.wrong_alone for o in outcomes) for outcomes in episodes]),
        refuse_rate=fmean([o.kind == "refuse" for o in steps]),
        menu_size=fmean(menus) if menus else 0.0,
        set_size=(sum(menus) + len(steps) - len(menus)) / len(steps),
        episodes_asking=fmean([any(o.kind == "ask" for o in outcomes) for outcomes in episodes]),
        no_answer_rate=fmean([not o.step.right for o in steps]),
        acted=acted,
        precision=1 - wrong / acted if acted else None,
        views=fmean([o.move.view + 1 if o.move.commits else len(o.step.looks) for o in steps]),
    )
