"""The batched, text-level interface between language models and the scorers that prompt them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from askwhen.core.errors import InputError


@dataclass(frozen=True, kw_only=True, slots=True)
class Prompt:
    """A chat: instructions, worked (user, assistant) turns, and the user's last turn.

    `images` belong to the last turn, each as `View.image` takes it.
    """

    text: str
    system: str = ""
    shots: tuple[tuple[str, str], ...] = ()
    images: tuple[Any, ...] = ()


class LanguageModel(Protocol):
    """Every method raises ModelError on a failure, or on a prompt too long for the model."""

    @property
    def fingerprint(self) -> str:
        """Model, revision, weights and number type, but not where the model lives."""

    @property
    def remote(self) -> bool:
        """Whether the model can change without its fingerprint changing."""

    def first_tokens(
        self, prompts: Sequence[Prompt], words: Sequence[str]
    ) -> list[list[float | None]]:
        """For each prompt, the probability that the reply opens with each one-token word.

        Spellings with and without a leading space are added up, and nothing is normalized. None
        stands for a word that a server left out of its list of likely tokens.
        """

    def likelihoods(
        self, prompts: Sequence[Prompt], replies: Sequence[Sequence[str]]
    ) -> list[list[float]]:
        """For each prompt, the log-probability of each whole reply, end of turn included."""

    def generate(
        self,
        prompts: Sequence[Prompt],
        *,
        max_tokens: int,
        temperature: float = 0.0,
        samples: int = 1,
        seed: int = 0,
    ) -> list[list[str]]:
        """For each prompt, `samples` replies. Temperature 0 is greedy."""

    def save(self, folder: Path) -> dict[str, Any]:
        """Write any adapter into `folder`, and return the JSON settings that reopen the model."""


def check_sampling(max_tokens: int, temperature: float, samples: int) -> None:
    """Refuse settings under which `generate` has no meaning."""
    if max_tokens < 1 or samples < 1 or not 0 <= temperature < math.inf:
        raise InputError("Make max_tokens and samples at least 1, and temperature at least 0.")


@dataclass(frozen=True, kw_only=True, slots=True)
class Lesson:
    """A prompt, the replies that it allows, and the positions of the right ones."""

    prompt: Prompt
    replies: tuple[str, ...]
    right: tuple[int, ...]


@runtime_checkable
class Adaptable(Protocol):
    """A language model that can be fine-tuned."""

    def adapt(self, lessons: Sequence[Lesson], settings: Mapping[str, Any]) -> LanguageModel:
        """A new model that moves probability onto the right replies. This one stays as it is."""
