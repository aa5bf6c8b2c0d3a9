"""A gate for a user with no data: it always asks, until there are audits enough to calibrate it."""

import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from askwhen.core import limits
from askwhen.core.errors import InputError
from askwhen.core.question import Question
from askwhen.core.scorer import Scorer
from askwhen.gate.data import Evidence
from askwhen.gate.gate import Gate
from askwhen.gate.options import OptionsLike, read_options
from askwhen.gate.promise import promise_for
from askwhen.gate.skills import SkillsLike, open_skills
from askwhen.gate.stake import StakesLike, check_names
from askwhen.scorers.choice import ScorerLike, choose_scorer
from askwhen.scorers.given import GivenScores, has_scores
from askwhen.scorers.specs import open_scorer
from askwhen.scorers.vetoes.catalog import VetoLike, open_vetoes

if TYPE_CHECKING:
    from askwhen.rules import Rules


class Unchosen(GivenScores):
    """Stands in where no scorer was named, until the audits show which one suits the questions.

    Its numbers only order the menus.
    """

    kind = fingerprint = "unchosen"

    def score(self, questions: Sequence[Question]) -> list[Sequence[float]]:
        texts = [row for row in questions if not (has_scores(row) or row.views or row.proposed)]
        embedded = iter(self._embedding.score(texts) if texts else ())

        def scores_of(row: Question) -> Sequence[float]:
            if has_scores(row):
                return GivenScores().score([row])[0]
            if row.proposed:
                return [0.5]
            # Ordering a short menu is not worth loading an image model.
            return [1.0] * len(row.options) if row.views else next(embedded)

        return [scores_of(row) for row in questions]

    def save(self, folder: Path) -> dict[str, Any]:
        return {"kind": self.kind}

    @cached_property
    def _embedding(self) -> Scorer:
        return open_scorer("embed")


def init_gate(
    *,
    scorer: ScorerLike | None = None,
    rules: "Rules | str | Path | None" = None,
    options: OptionsLike = (),
    skills: SkillsLike = (),
    vetoes: Sequence[VetoLike] = (),
    default_vetoes: bool = True,
    target: float = 0.9,
    confidence: float | None = 0.95,
    policy: str | None = None,
    stakes: StakesLike = "",
    per: str = "episode",
    menu: int = 5,
    views: int = 0,
) -> Gate:
    """Make a gate that always asks. `retrain` later calibrates it, as `calibrate` would with these
    arguments.

    With `views`, it looks that many times before it asks. Without, it takes whatever views a
    question brings, and asks for no more.
    """
    known = open_skills(skills)
    promise = promise_for(target, confidence, policy, menu, stakes, per, has_skills=bool(known))
    check_names(promise.stakes, known, [])
    if not isinstance(views, int) or not 0 <= views <= limits.VIEWS:
        raise InputError(f"The number of views is {views!r}. Give one from 0 to {limits.VIEWS}.")
    if isinstance(rules, str | Path):
        from askwhen.rules import load_rules

        rules = load_rules(rules)
    chosen = Unchosen() if scorer is None else choose_scorer(scorer, [])
    opened = open_vetoes(vetoes)
    evidence = Evidence(
        scorer_fingerprint=chosen.fingerprint,
        rules_fingerprint=rules.fingerprint if rules else None,
        veto_fingerprints=tuple(veto.fingerprint for veto in opened),
        summaries={},
    )
    return Gate(
        promise=promise,
        level=math.inf,
        views=views,
        expected=None,
        scorer=chosen,
        rules=rules,
        vetoes=opened,
        default_vetoes=default_vetoes,
        options=read_options(options),
        skills=known,
        _evidence=evidence,
    )
