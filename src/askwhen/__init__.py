"""Act, look again, ask or refuse, with a statistical guarantee."""

from typing import TYPE_CHECKING

from askwhen.core.decision import Act, Ask, Look, Refuse
from askwhen.core.errors import AskwhenError, InputError, ModelError
from askwhen.core.files import read_examples, write_examples
from askwhen.core.lazy import lazy_names as _lazy_names
from askwhen.core.question import Example, Question, View
from askwhen.core.scorer import Scorer

if TYPE_CHECKING:
    from askwhen.gate.calibration import calibrate
    from askwhen.gate.gate import Gate
    from askwhen.gate.store import load_gate
    from askwhen.workflows.evaluate import evaluate
    from askwhen.workflows.label import label
    from askwhen.workflows.plan_scores import PlanExample, calibrate_plans
    from askwhen.workflows.score import score
else:
    __getattr__ = _lazy_names(
        __name__,
        {
            "Gate": "gate.gate",
            "PlanExample": "workflows.plan_scores",
            "calibrate": "gate.calibration",
            "calibrate_plans": "workflows.plan_scores",
            "evaluate": "workflows.evaluate",
            "label": "workflows.label",
            "load_gate": "gate.store",
            "score": "workflows.score",
        }
        | {name: name for name in ("conformal", "loop", "rules", "scorers", "sim", "tasks")},
    )

__all__ = [
    "Act",
    "Ask",
    "AskwhenError",
    "Example",
    "Gate",
    "InputError",
    "Look",
    "ModelError",
    "PlanExample",
    "Question",
    "Refuse",
    "Scorer",
    "View",
    "calibrate",
    "calibrate_plans",
    "evaluate",
    "label",
    "load_gate",
    "read_examples",
    "score",
    "write_examples",
]


def __dir__() -> list[str]:
    return __all__
