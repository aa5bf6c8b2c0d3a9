"""Reading a ballot from the probabilities of the reply's first token."""

from collections.abc import Sequence

from askwhen.core.language import LanguageModel, Prompt
from askwhen.models.cache import PromptError
from askwhen.scorers.language.ballot import LETTERS

# With less on all the letters together, the model is not answering the question at all.
_LEAST_MASS = 0.02
_FLOOR = 1e-12


def letter_shares(
    model: LanguageModel, prompts: Sequence[Prompt], sizes: Sequence[int]
) -> list[list[float]]:
    """For each prompt, the probability of each of its first `sizes` letters, not normalized."""
    rows = model.first_tokens(prompts, LETTERS)
    return [
        _read(row[:size], prompt) for row, size, prompt in zip(rows, sizes, prompts, strict=True)
    ]


def _read(row: Sequence[float | None], prompt: Prompt) -> list[float]:
    listed = [share for share in row if share is not None]
    mass = sum(listed)
    if not mass >= _LEAST_MASS:
        raise PromptError(
            f"The letters hold only {mass:.1%} of the probability, so the model is not answering "
            "with one: it may refuse, or think first. Use --scorer votes, or add worked examples "
            "with --train.",
            prompt,
        )
    # An unlisted letter is less likely than any listed one, and they all fit in what is left.
    unlisted = min(*listed, (1 - mass) / max(1, len(row) - len(listed))) / 2
    return [max(_FLOOR, unlisted if share is None else share) for share in row]
