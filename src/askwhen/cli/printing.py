"""Decisions, figures and tables as text."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from askwhen.core.decision import Act, Ask, Decision
from askwhen.core.plural import counted, verb
from askwhen.core.terminal import ask_text, menu_text, one_line
from askwhen.gate.evaluation import Evaluation
from askwhen.gate.gate import Gate

BY_GROUP = ("episodes", "success", "help_rate", "wrong_alone")
_REASONS = 10


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def decision_text(decision: Decision) -> str:
    """What to do, why, and any menu."""
    what = f"ACT: {decision.choice}." if isinstance(decision, Act) else f"{decision.kind.upper()}:"
    text = one_line(f"{what} {decision.reason}")
    if isinstance(decision, Ask):
        is_menu = decision.about is None and len(decision.values) == len(decision.options)
        is_menu = is_menu and not decision.call
        text = f"{text}\n{menu_text(decision.options) if is_menu else ask_text(decision)}"
    return text


def expectation_text(gate: Gate) -> str:
    """What the gate did on its calibration episodes, as a forecast."""
    expected = gate.expected
    if expected is None:
        return "This gate is not calibrated yet, so it always asks."
    text = f"Expect it to ask on about {expected.help_rate:.0%} of steps"
    if expected.help_rate and gate.promise.method.converses:
        text += f", with {expected.questions:.2f} questions and {expected.words:.1f} words a step"
    elif expected.help_rate:
        text += f", with {menu_size_text(expected.menu_size)}"
    if expected.refuse_rate:
        text += f", to refuse {expected.refuse_rate:.0%}"
    if gate.views > 1:
        text += f", to take {expected.views:.1f} views a step"
    text += (
        ", and to be wrong alone (a wrong action without asking) in "
        f"{expected.wrong_alone:.0%} of tasks, as on its "
        f"{counted(expected.episodes, 'calibration task')}."
    )
    if gate.remembers:
        text += " It has memory, so the promise is for the average person, over histories as long."
    return text


def menu_size_text(mean: float) -> str:
    size = f"{mean:.2g}" if mean < 10 else f"{mean:,.0f}"
    return f"{size} {'option' if size == '1' else 'options'} on the menu"


def evaluation_text(gate: Gate, evaluation: Evaluation) -> str:
    """The main figures, each with its interval."""
    unit = "person" if gate.remembers else "task"
    meanings = {
        "success": ("success", "of tasks"),
        "step_success": ("step success", f"of the average {unit}'s steps"),
        "help_rate": ("help", "of steps ask"),
        "wrong_alone": ("wrong alone", "of tasks hold a wrong action taken without asking"),
        "precision": ("precision", "of tasks with an action taken alone have no wrong one"),
    }
    if gate.rules:
        meanings["refuse_rate"] = ("refusals", "of steps")
    lines = [f"Measured on {counted(evaluation.episodes, 'task')}, with 95% intervals:"]
    for name, (title, meaning) in meanings.items():
        if name in evaluation.intervals:
            span = "({:.1%} to {:.1%})".format(*evaluation.intervals[name])
            lines.append(f"  {title:<12}{getattr(evaluation, name):>7.1%}  {span:<18}{meaning}")
    if gate.promise.per == "step":
        lines.append(
            f"  {'pooled':<12}{evaluation.pooled_success:>7.1%}  {'':<18}of all steps succeed"
        )
    if count := evaluation.standing:
        steps = verb(count, "step, which is", "steps, which are")
        lines.append(f"  {'standing':<12}{count:>7,}  {'':<18}{steps} in no other figure")
    if evaluation.no_answer_rate:
        share = evaluation.no_answer_rate
        lines.append(f"  {'no answer':<12}{share:>7.1%}  {'':<18}of steps had no acceptable option")
    for reason, share in list(evaluation.vetoes.items())[:_REASONS]:
        lines.append(f"  {'vetoed':<12}{share:>7.1%}  {'':<18}of steps: {one_line(reason)}")
    lines += [
        f"  {'right action':<12}{evaluation.right_action:>7.1%}  {'':<18}of steps end in one",
        f"  {'questions':<12}{evaluation.questions:>7.2f}  {'':<18}a step",
        f"  {'words read':<12}{evaluation.words:>7.1f}  {'':<18}a step",
        f"  {'menu size':<12}{evaluation.menu_size:>7.1f}",
    ]
    if gate.views > 1:
        lines.append(f"  {'views':<12}{evaluation.views:>7.1f}")
    return "\n".join(lines)


def stakes_text(gate: Gate, evaluation: Evaluation | None = None) -> str:
    """A line for each skill with stakes, after a blank line; nothing without stakes."""
    rows = []
    for name, standing in gate.stakes.items():
        figures = evaluation.skills.get(name) if evaluation else None
        measured = {key: getattr(figures, key) for key in BY_GROUP} if figures else {}
        rows.append({"skill": name, "what it does": str(standing), **measured})
    return f"\n\n{table(rows)}" if rows else ""


def table(rows: Sequence[Mapping[str, Any]]) -> str:
    """Aligned columns: text to the left, numbers to the right. Nested values are left out."""
    names = dict.fromkeys(
        name for row in rows for name, value in row.items() if isinstance(value, str | int | float)
    )
    columns = []
    for name in names:
        values = [row.get(name) for row in rows]
        cells = [name.replace("_", " "), *map(_cell, values)]
        align = str.ljust if any(isinstance(value, str) for value in values) else str.rjust
        columns.append([align(cell, max(map(len, cells))) for cell in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def _cell(value: Any) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else one_line(str(value))
