"""A model that answers with a confidence, and that abstains where it has made a promise."""

import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from askwhen.confidence.combination import Combination
from askwhen.confidence.evaluation import Evaluation, evaluation_of, own_methods
from askwhen.confidence.manifest import Manifest, Model, StoredLine
from askwhen.confidence.metrics import Outcomes
from askwhen.confidence.problems import Problem, check_labelled
from askwhen.confidence.promise import Promise, answers_needed, promise_from
from askwhen.confidence.scales import NUMBERS
from askwhen.confidence.signals import Signals, judged
from askwhen.confidence.store import save_taught
from askwhen.core.digest import digest
from askwhen.core.errors import InputError
from askwhen.core.plural import counted, out_of

if TYPE_CHECKING:
    from askwhen.models.local.attempts import Attempt
    from askwhen.models.local.respondent import Respondent

_FEWEST_LABELS = 20
# An attempt holds a vector for each of its tokens, so only this many are kept at a time.
_AT_A_TIME = 2000


@dataclass(frozen=True, kw_only=True, slots=True)
class Answer:
    """`text` is None where the model abstains; `guess` is what it would have said.

    `confidence` is the chance that the guess is right, from all the signals. `stated` is what the
    model says itself. Both are 0 for a guess that is empty or was cut off.
    """

    text: str | None
    guess: str
    confidence: float
    stated: float


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Taught:
    """Made by `teach` or `load_taught`. It never changes: each step returns a new one.

    `accuracy` is the model's on the training questions. `promise` is None until `certify`.
    """

    _respondent: "Respondent"
    _adapter: Path
    _combination: Combination
    # The marks of the questions that each step has used.
    _seen: Mapping[str, frozenset[str]]
    accuracy: float
    promise: Promise | None = None

    def answer(self, questions: Sequence[str]) -> list[Answer]:
        """The untaught model's own answer to each question, with a confidence."""
        if isinstance(questions, str):
            raise InputError("Give a list of questions, as in answer([question]).")
        answers = []
        for _, attempts, signals in self._read([Problem(question=one) for one in questions]):
            confidences = self._combination.confidences(signals)
            given = signals.usable if self.promise is None else self.promise.allows(confidences)
            answers += [
                Answer(
                    text=attempt.answer if given[row] else None,
                    guess=attempt.answer,
                    confidence=float(confidences[row]),
                    stated=float(signals.stated[row]),
                )
                for row, attempt in enumerate(attempts)
            ]
        return answers

    def evaluate(self, problems: Sequence[Problem]) -> Evaluation:
        """Measure the confidences, and any promise, on questions that no step has used."""
        signals, right = self._judge(self._unseen(problems, self._seen))
        methods = own_methods(self._combination, signals, self.accuracy)
        return evaluation_of(methods, right, self.promise)

    def recalibrate(self, problems: Sequence[Problem]) -> Self:
        """Fit the confidence to a new kind of question, from 50 or so. It ends any promise."""
        problems = self._unseen(problems, ["teach"])
        if len(problems) < _FEWEST_LABELS:
            raise InputError(
                f"There are too few questions to recalibrate on: {len(problems)}. Give at least "
                f"{_FEWEST_LABELS}, and 50 or more if you can."
            )
        signals, right = self._judge(problems)
        if right.all() or not right.any():
            warnings.warn(
                f"The model's answers are all {'right' if right.all() else 'wrong'}, so they move "
                "every confidence one way, and cannot show which answers to doubt. Add questions.",
                stacklevel=2,
            )
        if self.promise is not None:
            warnings.warn("The promise was for the old confidences. Certify again.", stacklevel=2)
        return replace(
            self,
            _combination=self._combination.corrected(signals, right),
            _seen={"teach": self._seen["teach"], "recalibrate": _marks(problems)},
            promise=None,
        )

    def certify(
        self, problems: Sequence[Problem], *, target: float = 0.9, confidence: float = 0.95
    ) -> Self:
        """Abstain as needed for at least `target` of the given answers to be right.

        The promise holds with `confidence`, if later questions are drawn as these were.
        """
        needed = answers_needed(target, confidence)
        problems = self._unseen(problems, ["teach", "recalibrate"])
        if len(problems) < needed:
            raise InputError(
                f"There are too few questions for this promise: {len(problems):,}. It takes "
                f"{needed:,} even if every answer is right. Give more, or lower the target."
            )
        if repeats := len(problems) - len(_marks(problems)):
            warnings.warn(
                f"{out_of(repeats, len(problems), 'question', 'repeats', 'repeat')} another. "
                "The promise holds only if they were drawn that often; remove any mere copies.",
                stacklevel=2,
            )
        signals, right = self._judge(problems)
        promise = promise_from(self._combination.confidences(signals), right, target, confidence)
        if promise.level is None:
            warnings.warn(f"No promise could be made. {promise}", stacklevel=2)
        return replace(self, _seen={**self._seen, "certify": _marks(problems)}, promise=promise)

    def save(self, folder: str | Path) -> None:
        """Write a folder for `load_taught`. An earlier one there stays whole until this one is."""
        path = Path(folder)
        save_taught(path, self._adapter, lambda adapter: self._manifest(path, adapter))

    def _manifest(self, folder: Path, adapter: str) -> Manifest:
        settings, framing = self._respondent.save(folder), self._respondent.framing
        correction = self._combination.correction
        return Manifest(
            model=Model(
                repo=settings.get("repo"),
                folder=settings.get("folder"),
                dtype=settings["dtype"],
                fingerprint=self._respondent.fingerprint,
            ),
            adapter=adapter,
            system=framing.system,
            shots=list(framing.shots),
            max_tokens=framing.max_tokens,
            accuracy=self.accuracy,
            promise=self.promise,
            blend=StoredLine.of(self._combination.blend),
            probe=StoredLine.of(self._combination.probe),
            correction=None if correction is None else StoredLine.of(correction),
            seen={step: sorted(marks) for step, marks in self._seen.items()},
        )

    def _unseen(self, problems: Sequence[Problem], steps: Collection[str]) -> list[Problem]:
        check_labelled(problems)
        if not problems:
            raise InputError("There are no questions. Give some.")
        used = {one for step in steps for one in self._seen.get(step, ())}
        kept = [problem for problem in problems if mark(problem.question) not in used]
        why = f"were used to {' or '.join(step for step in steps if step in self._seen)} it"
        if not kept:
            raise InputError(f"All of these questions {why}. Give others.")
        if len(kept) < len(problems):
            count = f"{len(problems) - len(kept):,} of the {len(problems):,}"
            warnings.warn(f"Left out {count} questions, which {why}.", stacklevel=3)
        return kept

    def _judge(self, problems: Sequence[Problem]) -> tuple[Signals, Outcomes]:
        parts = [(signals, judged(some, made)) for some, made, signals in self._read(problems)]
        return Signals.joined([one for one, _ in parts]), np.concatenate([one for _, one in parts])

    def _read(
        self, problems: Sequence[Problem]
    ) -> Iterator[tuple[Sequence[Problem], list["Attempt"], Signals]]:
        finished = []
        for start in range(0, len(problems), _AT_A_TIME):
            some = problems[start : start + _AT_A_TIME]
            attempts = self._respondent.attempt([problem.question for problem in some])
            chances = self._respondent.verbalize(attempts, NUMBERS.verbalizers, self._adapter)
            finished += [attempt.finished for attempt in attempts]
            yield some, attempts, Signals.of(attempts, chances)
        warn_of_cuts(finished, self._respondent.framing.max_tokens)


def mark(question: str) -> str:
    """What a taught model keeps of a question, to know it again."""
    return digest(" ".join(question.split()))[:12]


def warn_of_cuts(finished: Sequence[bool], max_tokens: int) -> None:
    """Say how many answers ran out of room."""
    if cut := len(finished) - sum(finished):
        warnings.warn(
            f"{out_of(cut, len(finished), 'answer')} did not end within "
            f"{counted(max_tokens, 'token')}. Such an answer counts as wrong, and is never given. "
            "For longer answers, teach with --max-tokens.",
            stacklevel=3,
        )


def _marks(problems: Sequence[Problem]) -> frozenset[str]:
    return frozenset(mark(problem.question) for problem in problems)
