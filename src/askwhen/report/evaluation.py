"""An evaluation as one self-contained HTML page."""

import base64
import io
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from askwhen.core.atomic import write_text
from askwhen.core.plural import counted, out_of
from askwhen.core.question import describe
from askwhen.gate.curves import policy_curves, reliability
from askwhen.gate.evaluation import Evaluation, shortfalls, why_short
from askwhen.gate.explain import explain
from askwhen.gate.gate import Gate
from askwhen.gate.outcomes import Outcome, play
from askwhen.gate.promise import percent
from askwhen.gate.ranking import REFUSE
from askwhen.gate.steps import Episodes
from askwhen.report.evaluation_plots import against_target, reliability_diagram

_WORST = 20
_OPTIONS = 200


def write_report(path: Path, gate: Gate, evaluation: Evaluation, episodes: Episodes) -> None:
    """Write the page to `path`."""
    curves = policy_curves(gate, episodes)
    failures = [o for steps in episodes for o in play(gate.behaviour, steps) if not o.succeeded]
    failures.sort(key=lambda o: (not o.wrong_alone, -o.step.looks[o.move.view].confidence))
    environment = Environment(
        loader=PackageLoader("askwhen.report", ""), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["share"] = lambda share: "n/a" if share is None else f"{share:.1%}"
    environment.filters.update(counted=counted, out_of=out_of)
    environment.filters["source"] = _data_url
    page = environment.get_template("evaluation.html").render(
        gate=gate,
        target=percent(gate.promise.target),
        evaluation=evaluation,
        promised=gate.promise.method.figure,
        shortfalls=shortfalls(gate, evaluation),
        why_short=why_short(gate),
        achieved=against_target(curves, gate.promise, None, "Achieved"),
        help=against_target(curves, gate.promise, "help_rate", "Steps that ask"),
        wrong=against_target(curves, gate.promise, "wrong_alone", "Tasks wrong alone"),
        words=against_target(curves, gate.promise, "words", "Words read in a step"),
        reliability=reliability_diagram(reliability(episodes)),
        policies={policy: curve.get(gate.promise.target) for policy, curve in curves.items()},
        failure_count=len(failures),
        failures=[_failure(gate, outcome) for outcome in failures[:_WORST]],
    )
    write_text(path, page)


def _failure(gate: Gate, outcome: Outcome) -> dict[str, Any]:
    row = outcome.step.row
    decision = explain(row, outcome.step.looks, gate.behaviour, outcome.move, can_look=False)
    ending = outcome.dialogue.answer if outcome.dialogue else None
    return {
        "ending": None
        if ending is None
        else "refused"
        if ending == REFUSE
        else row.options[ending],
        "name": row.id or Path(describe(row)).name,
        "row": row,
        "decision": decision,
        "options": sorted(decision.probabilities.items(), key=lambda item: -item[1])[:_OPTIONS],
    }


def _data_url(figure: Figure) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(buffer.getvalue()).decode()}"
