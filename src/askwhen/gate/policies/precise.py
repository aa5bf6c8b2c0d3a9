"""`precise` behaves as `fewest` does, and promises a share of the episodes that act alone.

That risk is not monotone in the level, so the level is found by Learn-then-Test.
"""

from dataclasses import replace

from askwhen.conformal.precision import CANDIDATES, candidate_levels, certify
from askwhen.conformal.quantile import as_decimal
from askwhen.core import limits
from askwhen.gate.outcomes import play, tally_alone
from askwhen.gate.policies.fewest import Fewest
from askwhen.gate.policy import ALWAYS_ASK, Behaviour, Summary, Trial
from askwhen.gate.steps import Episodes


class Precise(Fewest):
    name = "precise"
    describes = "the target is the share of right actions among tasks done without asking"
    promises = "in which the gate acts alone will have no wrong action"
    figure = "precision"
    has_average_form = False
    has_step_form = False

    def watched_levels(self, episodes: Episodes, menu: int) -> list[float]:
        """With every option on the menu, only a wrong action or refusal fails."""
        return self.least_levels(episodes, limits.OPTIONS)

    def summarize(self, episodes: Episodes, menu: int) -> Summary:
        peaks = [max(look.confidence for s in steps for look in s.looks) for steps in episodes]
        trials = []
        for level in candidate_levels(peaks):
            behaviour = Behaviour.calibrated(self, level, menu)
            acted, wrong = tally_alone(play(behaviour, steps) for steps in episodes)
            trials.append(Trial(level=level, acted=acted, wrong=wrong))
        return replace(super().summarize(episodes, menu), trials=tuple(trials))

    def level_for(self, summary: Summary, target: float, confidence: float | None) -> float:
        assert confidence is not None
        wrong, acted = [t.wrong for t in summary.trials], [t.acted for t in summary.trials]
        passed = certify(wrong, acted, target, confidence)
        levels = [trial.level for trial, ok in zip(summary.trials, passed, strict=True) if ok]
        return min(levels, default=ALWAYS_ASK)

    def episodes_needed(self, target: float, confidence: float | None) -> int:
        assert confidence is not None
        each = 1 - (1 - as_decimal("confidence", confidence)) / CANDIDATES
        return super().episodes_needed(target, float(each))

    def kept(self, *, succeeded: bool, acted: bool, wrong_alone: bool) -> bool | None:
        return not wrong_alone if acted else None


PRECISE = Precise()
