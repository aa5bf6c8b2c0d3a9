"""Prompts and heads that give each option a probability."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from askwhen.scorers.catalog import open_scorer
from askwhen.scorers.function import FunctionScorer

if TYPE_CHECKING:
    from askwhen.scorers.blend import Blend
    from askwhen.scorers.language import LanguageScorer, tokens_used

__all__ = ["Blend", "FunctionScorer", "LanguageScorer", "open_scorer", "tokens_used"]

# Imported on first use, which keeps `import askwhen` quick.
_HOME = {"Blend": "blend", "LanguageScorer": "language", "tokens_used": "language"}


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOME[name]}"), name)
