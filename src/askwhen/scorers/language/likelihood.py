"""Scoring each option as the model's whole reply. The prompt lists none, so order is no matter."""

from collections.abc import Sequence

from askwhen.core.language import Lesson, Prompt
from askwhen.core.question import NONE_OF_THESE, Example, Question
from askwhen.scorers.language.wording import images, question_text
from askwhen.scorers.language.worked import answers


def likelihood_prompt(question: Question, system: str, shown: Sequence[Example]) -> Prompt:
    """`question` after the worked examples `shown`."""
    shots = tuple((question_text(row), [*answers(row), NONE_OF_THESE][0]) for row in shown)
    return Prompt(text=question_text(question), system=system, shots=shots, images=images(question))


def likelihood_lesson(row: Example, system: str, shown: Sequence[Example]) -> Lesson:
    """A training row, which has no right reply if "none of these" is right and not listed."""
    right = tuple(row.options.index(answer) for answer in row.acceptable or ())
    prompt = likelihood_prompt(row, system, shown)
    return Lesson(prompt=prompt, replies=tuple(row.options), right=right)
