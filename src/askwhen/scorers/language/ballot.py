"""Options under letters, as KnowNo puts them (Ren et al., 2023), for lists of any length."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from askwhen.core.language import Lesson, Prompt
from askwhen.core.question import NONE_OF_THESE, Example, Question
from askwhen.scorers.language.wording import images, one_line, question_text, real_options, seeded
from askwhen.scorers.language.worked import answers

# There is no I, because "I cannot help with that" would be a vote for it.
LETTERS = tuple("ABCDEFGHJKLMNOPQRSTUVWXYZ")
_MOST_OPTIONS = len(LETTERS) - 1

Shares = dict[str, float]


@dataclass(frozen=True, kw_only=True, slots=True)
class Ballot:
    """A question with some of its options and "none of these", in the order of their letters."""

    question: Question
    choices: tuple[str, ...]

    @classmethod
    def shuffled(cls, question: Question, options: Sequence[str], order: int) -> "Ballot":
        choices = sorted([*options, NONE_OF_THESE])
        seeded(question, "letters", order).shuffle(choices)
        return cls(question=question, choices=tuple(choices))

    @property
    def letters(self) -> tuple[str, ...]:
        return LETTERS[: len(self.choices)]

    @property
    def text(self) -> str:
        pairs = zip(self.letters, self.choices, strict=True)
        lines = [f"{letter}) {one_line(choice)}" for letter, choice in pairs]
        return "\n".join([question_text(self.question), *lines, "Which letter?"])

    def prompt(self, system: str, shown: Sequence[Example]) -> Prompt:
        """This ballot after the worked examples `shown`."""
        solved = (_solved(row, 0) for row in shown)
        shots = tuple((ballot.text, LETTERS[right[0]]) for ballot, right in solved)
        return Prompt(text=self.text, system=system, shots=shots, images=images(self.question))

    def shares(self, answered: Sequence[float]) -> Shares:
        """Probabilities, from the share of all possible replies that went to each letter.

        Replies that are no letter are doubt, so they are not normalized away. They are spread
        evenly. Where they are the majority, "none of these" first gets a half, so the gate asks.
        """
        total = sum(answered)
        rest = max(0.0, 1 - total)
        shares = dict(zip(self.choices, answered, strict=True))
        if rest >= 0.5:
            warnings.warn(
                "For some questions the model mostly replies with no letter, so the gate asks. "
                "If that is often, add worked examples with --train, or use a larger model.",
                stacklevel=1,
            )
            shares[NONE_OF_THESE] += 0.5
            rest -= 0.5
        return {
            choice: (share + rest / len(shares)) / max(total, 1) for choice, share in shares.items()
        }


def ballot_lesson(row: Example, order: int, system: str, shown: Sequence[Example]) -> Lesson:
    """A training row as one ballot."""
    ballot, right = _solved(row, order)
    return Lesson(prompt=ballot.prompt(system, shown), replies=ballot.letters, right=right)


def elect(
    questions: Sequence[Question],
    orders: int,
    poll: Callable[[Sequence[Ballot]], Sequence[Shares]],
) -> list[Shares]:
    """Each question's probabilities, averaged over `orders` shuffles. `poll` asks the model."""
    races = [(question, order) for question in questions for order in range(orders)]
    fields = [sorted(real_options(question.options)) for question, _ in races]
    results = _tournament(races, fields, poll)
    by_question = (results[start : start + orders] for start in range(0, len(results), orders))
    return [
        {choice: sum(shares[choice] for shares in each) / orders for choice in each[0]}
        for each in by_question
    ]


def _tournament(
    races: Sequence[tuple[Question, int]],
    fields: Sequence[Sequence[str]],
    poll: Callable[[Sequence[Ballot]], Sequence[Shares]],
) -> list[Shares]:
    """A field too large for one ballot runs in heats, whose winners meet in a final.

    An option keeps its odds against its heat's winner, and the final sets the winners' odds.
    """
    ballots = [_heats(*race, field) for race, field in zip(races, fields, strict=True)]
    polled = iter(poll([ballot for heats in ballots for ballot in heats]))
    rounds = [[next(polled) for _ in heats] for heats in ballots]
    results = [heats[0] if heats else {NONE_OF_THESE: 1.0} for heats in rounds]

    undecided = [index for index, heats in enumerate(rounds) if len(heats) > 1]
    if undecided:
        winners = [list(map(_winner, rounds[index])) for index in undecided]
        finals = _tournament([races[index] for index in undecided], winners, poll)
        for index, final in zip(undecided, finals, strict=True):
            results[index] = _combined(rounds[index], final)
    return results


def _heats(question: Question, order: int, field: Sequence[str]) -> list[Ballot]:
    count = math.ceil(len(field) / _MOST_OPTIONS)
    drawn = seeded(question, "heats", order).sample(field, len(field))
    return [Ballot.shuffled(question, drawn[start::count], order) for start in range(count)]


def _winner(heat: Shares) -> str:
    return max(real_options(list(heat)), key=heat.__getitem__)


def _combined(heats: Sequence[Shares], final: Shares) -> Shares:
    shares = {NONE_OF_THESE: final[NONE_OF_THESE]}
    for heat in heats:
        winner = _winner(heat)
        scale = final[winner] / heat[winner]
        shares |= {option: heat[option] * scale for option in real_options(list(heat))}
    total = sum(shares.values())
    return {choice: share / total for choice, share in shares.items()}


def _solved(row: Example, order: int) -> tuple[Ballot, tuple[int, ...]]:
    """One ballot that holds the row's answers, and their positions."""
    right = answers(row)
    options = sorted(real_options(row.options))
    seeded(row, "heats", order).shuffle(options)
    options.sort(key=lambda option: option not in right)
    ballot = Ballot.shuffled(row, options[:_MOST_OPTIONS], order)
    wanted = right or [NONE_OF_THESE]
    return ballot, tuple(ballot.choices.index(one) for one in wanted if one in ballot.choices)
