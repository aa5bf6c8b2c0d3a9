"""What a gate remembers of its calibration, and the checks that rest on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from askwhen.core.errors import InputError
from askwhen.core.scorer import Scorer
from askwhen.gate.levels import Levels
from askwhen.gate.probes import Probe

if TYPE_CHECKING:
    from askwhen.rules import Rules


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """`trained_on` and `calibrated_on` are digests of the rows, by which evaluation knows them."""

    scorer_fingerprint: str
    rules_fingerprint: str | None
    levels: Levels
    probes: Sequence[Probe]
    trained_on: Sequence[str]
    calibrated_on: Sequence[str]

    def check_fingerprints(self, scorer: Scorer, rules: "Rules | None") -> None:
        """Refuse any scorer or rules but those that were calibrated."""
        if scorer.fingerprint != self.scorer_fingerprint:
            raise InputError(
                f"This gate was calibrated with another scorer ({self.scorer_fingerprint}) than "
                f"this one ({scorer.fingerprint}), so its promise would not hold. Use the "
                "calibrated scorer, or calibrate again."
            )
        if (rules.fingerprint if rules else None) != self.rules_fingerprint:
            raise InputError(
                "This gate was calibrated with other rules, so its promise would not hold. "
                "Calibrate again with the new rules."
            )
