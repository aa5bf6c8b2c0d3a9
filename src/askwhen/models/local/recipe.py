"""The settings of fine-tuning."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from askwhen.core.errors import InputError


@dataclass(frozen=True, kw_only=True, slots=True)
class Recipe:
    """`depth` is the share of the layers that learn, counted from the top."""

    epochs: int = 3
    learning_rate: float = 1e-3
    rank: int = 16
    batch_size: int = 4
    depth: float = 0.5
    whole_replies: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        for name, least in (("epochs", 1), ("rank", 1), ("batch_size", 1), ("seed", 0)):
            value = getattr(self, name)
            if type(value) is not int or not least <= value < 2**32:
                raise _bad(name, value, f"a whole number of at least {least}")
        for name in ("learning_rate", "depth"):
            value = getattr(self, name)
            if type(value) not in (int, float) or math.isnan(value) or not 0 < value <= 1:
                raise _bad(name, value, "a number above 0 and at most 1")
            object.__setattr__(self, name, float(value))
        if type(self.whole_replies) is not bool:
            raise _bad("whole_replies", self.whole_replies, "true or false")

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        """The defaults, changed by `settings`."""
        names = [entry.name for entry in fields(cls)]
        for name in settings:
            if name not in names:
                raise InputError(f"{name!r} is no training setting. Use: {', '.join(names)}.")
        return cls(**settings)


def _bad(name: str, value: object, wanted: str) -> InputError:
    return InputError(f"The training setting {name!r} is {value!r}. Make it {wanted}.")
