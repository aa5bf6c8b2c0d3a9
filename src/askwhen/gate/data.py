"""All that a gate is made of, and that its folder stores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from askwhen.core.digest import digest
from askwhen.core.errors import InputError
from askwhen.core.scorer import Scorer
from askwhen.core.skills.skill import Skill
from askwhen.core.veto import Veto
from askwhen.gate.costs import Cost
from askwhen.gate.figures import Figures
from askwhen.gate.options import completed
from askwhen.gate.policies import FEWEST
from askwhen.gate.policy import ALWAYS_ASK, Behaviour, Summary
from askwhen.gate.probes import Probe
from askwhen.gate.promise import Promise
from askwhen.gate.scope import Scope
from askwhen.gate.series import Series
from askwhen.gate.skills import Row
from askwhen.gate.sources import Source
from askwhen.gate.stake import OTHERS
from askwhen.gate.stakes.levels import Standing, behaviour_for, standings
from askwhen.scorers.recall.recall import Recall

if TYPE_CHECKING:
    from askwhen.rules import Rules


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What a gate remembers of its calibration, with a summary for each policy.

    `trained_on` and `calibrated_on` are digests of the rows, by which evaluation knows them.
    With stakes, `skills` has the summary of each group of skills under the gate's own policy.
    `sources` and `series` are for retraining.
    """

    scorer_fingerprint: str
    rules_fingerprint: str | None
    veto_fingerprints: tuple[str, ...]
    recall_fingerprint: str | None = None
    summaries: Mapping[str, Summary]
    skills: Mapping[str, Summary] = field(default_factory=dict)
    scope: Scope | None = None
    probes: Sequence[Probe] = ()
    trained_on: Sequence[str] = ()
    calibrated_on: Sequence[str] = ()
    sources: tuple[Source, ...] = ()
    series: Series = field(default_factory=Series)

    def level_for(self, promise: Promise) -> float:
        """The least cautious level that keeps the promise; infinity if there is none.

        With stakes, it is that of the skills which they do not name.
        """
        if promise.stakes:
            level = standings(promise, self.skills)[OTHERS].level
            return ALWAYS_ASK if level is None else level
        return promise.level_for(self.summaries[promise.policy])


@dataclass(frozen=True, kw_only=True)
class GateData:
    """`level` is the level of caution, `views` the most looks taken at a question, and `expected`
    what the gate did on the calibration episodes. Until it is `calibrated`, its level is infinite
    and nothing is expected.

    `options` and `skills` are for questions that bring none. `default_vetoes` is false where the
    scorer's own vetoes were switched off, so that retraining leaves them off. `recall` moves
    the scores towards earlier answers. `costs` compare other settings, and are not saved.
    """

    promise: Promise
    level: float
    views: int
    expected: Figures | None = field(repr=False)
    scorer: Scorer = field(repr=False)
    rules: "Rules | None" = field(repr=False)
    vetoes: tuple[Veto, ...] = field(repr=False)
    default_vetoes: bool = field(repr=False)
    options: tuple[str, ...] = field(repr=False)
    skills: tuple[Skill, ...] = field(repr=False)
    recall: Recall | None = field(default=None, repr=False)
    costs: tuple[Cost, ...] = field(default=(), repr=False, compare=False)
    _evidence: Evidence = field(repr=False)

    @property
    def remembers(self) -> bool:
        """Whether it goes by people's earlier answers. Any gate obeys standing ones."""
        return self.recall is not None and self.recall.remembers

    @property
    def calibrated(self) -> bool:
        """False for a gate from `init`, which always asks."""
        return self.expected is not None

    @cached_property
    def held_to(self) -> Promise:
        """The promise at the confidence of this calibration, which a retrain raises."""
        confidence = self._evidence.series.confidence
        return replace(self.promise, confidence=confidence) if confidence else self.promise

    @cached_property
    def identity(self) -> str:
        """Names this calibration. It survives saving, loading and moving."""
        evidence = self._evidence
        fingerprints = evidence.scorer_fingerprint, evidence.rules_fingerprint
        levels = evidence.summaries.get(FEWEST.name, Summary()).levels
        calibration = levels, evidence.calibrated_on, float(self.level)
        # A gate without these keeps the identity under which its record knows it.
        more: list[object] = [part for part in (evidence.veto_fingerprints, self.options) if part]
        more += [skill.as_json() for skill in self.skills]
        more += [evidence.skills[name].levels for name in sorted(evidence.skills)]
        more += filter(None, [evidence.recall_fingerprint])
        return digest(self.held_to.as_json(), self.views, fingerprints, calibration, *more)[:16]

    @cached_property
    def stakes(self) -> Mapping[str, Standing]:
        """Where each skill with stakes stands, and all the others; empty without stakes."""
        return standings(self.held_to, self._evidence.skills)

    @cached_property
    def behaviour(self) -> Behaviour:
        """Its policy, at its level."""
        if self.promise.stakes:
            return behaviour_for(self.held_to, self.level, self._evidence.skills)
        method = self.promise.method
        policy = method if self.calibrated or method.converses else FEWEST
        return Behaviour.calibrated(policy, self.level, self.promise.menu)

    def completed(self, rows: Sequence[Row]) -> list[Row]:
        """The rows, with the gate's options and skills where they had none."""
        return completed(self.options, self.skills, rows)

    def check_parts(self) -> None:
        """Refuse any scorer, rules or vetoes but those that were calibrated."""
        evidence = self._evidence
        if self.scorer.fingerprint != evidence.scorer_fingerprint:
            raise InputError(
                f"This gate was calibrated with another scorer ({evidence.scorer_fingerprint}) "
                f"than this one ({self.scorer.fingerprint}), so its promise would not hold. Use "
                "the calibrated scorer, or calibrate again."
            )
        if (self.rules.fingerprint if self.rules else None) != evidence.rules_fingerprint:
            raise InputError(
                "This gate was calibrated with other rules, so its promise would not hold. "
                "Calibrate again with the new rules."
            )
        if (self.recall.fingerprint if self.recall else None) != evidence.recall_fingerprint:
            raise InputError(
                "This gate's memory was calibrated with other weights or another encoder, so its "
                "promise would not hold. Calibrate again."
            )
        if tuple(veto.fingerprint for veto in self.vetoes) != evidence.veto_fingerprints:
            raise InputError(
                "This gate was calibrated with other vetoes, so its promise would not hold. "
                "Use the calibrated ones, or calibrate again."
            )
