"""Hugging Face language models that run in this process. Needs the `local` extra."""

from askwhen.core.extras import require
from askwhen.core.language import Lesson, Prompt

require("local")

from askwhen.models.local.model import LocalModel  # noqa: E402

__all__ = ["Lesson", "LocalModel", "Prompt"]
