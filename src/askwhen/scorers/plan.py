"""A language model's own belief that a plan obeys the rules."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files

from askwhen.core.errors import ModelError
from askwhen.core.language import LanguageModel, Prompt
from askwhen.rules import Rules

_YES, _NO = ("Y", "Yes"), ("N", "No")
_LEAST_MASS = 0.02


def beliefs(model: LanguageModel, rules: Rules, plans: Sequence[tuple[str, str]]) -> list[float]:
    """For each plan and its given facts, the probability of "Y" against that of "N"."""
    source = files("askwhen.scorers").joinpath("plan_prompt.toml").read_text(encoding="utf-8")
    template = tomllib.loads(source)
    listed = "\n".join(f"- {rules.explain(name)}" for name in rules.names)
    prompts = [
        Prompt(
            system=template["system"].format(rules=listed),
            text=template["question"].format(plan=plan, given=_facts(given)),
        )
        for plan, given in plans
    ]
    return [_share_of_yes(row) for row in model.first_tokens(prompts, _YES + _NO)]


def _facts(given: str) -> str:
    spelled = given.replace("!", "no ").replace("_", " ")
    return f"At the start: {spelled}.\n" if given else ""


def _share_of_yes(row: Sequence[float | None]) -> float:
    masses = [mass or 0.0 for mass in row]
    if not sum(masses) >= _LEAST_MASS:
        raise ModelError(
            "Asked whether a plan obeys the rules, the model opens with neither Y nor N. "
            "Use an instruction-tuned model that answers without reasoning first."
        )
    return sum(masses[: len(_YES)]) / sum(masses)
