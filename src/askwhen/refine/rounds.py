"""Sample, keep, train, and again. Each half of a round is stored, and is not done twice."""

import logging
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random

from pydantic import BaseModel, ValidationError

from askwhen.core.atomic import write_text
from askwhen.core.digest import digest
from askwhen.core.plural import out_of
from askwhen.loop.prompt_template import PromptTemplate
from askwhen.models.local.files import adapter_identity
from askwhen.models.vision.network import VisionNetwork
from askwhen.models.vision.training import Trainee
from askwhen.refine import paper
from askwhen.refine.exploring import Explorer, Findings, Pieces
from askwhen.refine.referee import Referee
from askwhen.refine.scenes import Case
from askwhen.refine.settings import Settings

# Raise this whenever the same settings would give other stages.
_VERSION = 2
# A round's training shows the model at least this many plans. For the first 600 or so it learns
# only their form, and it does not yet look at the image.
_LEAST_PLANS = 1200
_log = logging.getLogger("askwhen")


class Round(BaseModel):
    """`kept` maps the position of a case to its plan."""

    found: Findings
    kept: dict[int, Pieces]


@dataclass(frozen=True, kw_only=True)
class Course:
    """One model's rounds on some cases. `start` is the adapter to go on from, if any."""

    network: VisionNetwork
    start: Path | None
    template: PromptTemplate
    referee: Referee
    cases: Sequence[Case]
    settings: Settings

    def run(self, stages: Path) -> tuple[Round, Trainee]:
        """The last round that kept a plan, or else the first, and the model after it."""
        folder = stages / self._identity()
        trainee = Trainee(self.network, self.settings.seed)
        if self.start:
            trainee.load(self.start)
        rounds: list[Round] = []
        for number in range(1, self.settings.rounds + 1):
            stage = folder / f"round-{number}"
            latest = self._sampled(stage, rounds[-1].found.passing if rounds else [])
            _log.info(
                f"Round {number}: {latest.found.passed:,} of {latest.found.sampled:,} sampled "
                "plans passed, and "
                f"{out_of(len(latest.kept), len(self.cases), 'scene', 'has', 'have')} a plan."
            )
            if not latest.kept:
                return rounds[-1] if rounds else latest, trainee
            rounds.append(latest)
            if stage.is_dir():
                trainee.load(stage)
                continue
            if number == 1 and not self.start:
                self._prime(trainee)
            self._train(trainee, latest, stage)
        return rounds[-1], trainee

    def _sampled(self, stage: Path, known: Sequence[Pieces]) -> Round:
        path = stage.with_suffix(".json")
        try:
            return Round.model_validate_json(path.read_bytes())
        except (FileNotFoundError, ValidationError):
            pass
        explorer = Explorer(
            network=self.network, template=self.template, referee=self.referee, rng=self._rng(stage)
        )
        found = explorer.explore(self.cases, known)
        if self.settings.filter == "paper":
            judge = self.settings.judge or self.settings.model
            kept = paper.accepted(explorer, self.cases, found, judge)
        else:
            kept = explorer.best(self.cases, found.passing)
        result = Round(found=found, kept=kept)
        write_text(path, result.model_dump_json())
        return result

    def _prime(self, trainee: Trainee) -> None:
        facts = {
            phrase: [case.given.get(fact, False) for case in self.cases]
            for fact, phrase in self.referee.rules._vocabulary.facts.items()
        }
        trainee.prime([case.scene.image for case in self.cases], facts)

    def _train(self, trainee: Trainee, latest: Round, stage: Path) -> None:
        scenes = ((self.cases[position].scene, plan) for position, plan in latest.kept.items())
        replies = [(self.template.prompt(s.instruction, s.image), plan) for s, plan in scenes]
        trainee.train(
            replies,
            self.template.grammar.next,
            stage,
            epochs=self.settings.epochs or math.ceil(_LEAST_PLANS / len(replies)),
            learning_rate=self.settings.learning_rate,
            rng=self._rng(stage),
        )

    def _rng(self, stage: Path) -> Random:
        return Random(f"{self.settings.seed} {stage.name}")

    def _identity(self) -> str:
        """All that the stages depend on. Asking for more rounds keeps the earlier ones."""
        settings = asdict(self.settings)
        chosen = ("filter", "judge", "steps", "epochs", "learning_rate", "seed")
        return digest(
            _VERSION,
            [self.network.weights, self.network.tile, self.start and adapter_identity(self.start)],
            [self.referee.rules.fingerprint, self.template.system],
            [settings[name] for name in chosen],
            [case.identity for case in self.cases],
        )
