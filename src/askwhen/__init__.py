"""Act, look again, ask or refuse, with a statistical guarantee."""

from askwhen.core.decision import Act, Ask, Look, Refuse
from askwhen.core.errors import AskwhenError, InputError, ModelError
from askwhen.core.files import read_examples, write_examples
from askwhen.core.question import Example, Question, View
from askwhen.core.scorer import Scorer
from askwhen.gate.calibration import calibrate
from askwhen.gate.gate import Gate
from askwhen.gate.store import load_gate
from askwhen.workflows.evaluate import evaluate
from askwhen.workflows.label import label
from askwhen.workflows.score import score

__all__ = [
    "Act",
    "Ask",
    "AskwhenError",
    "Example",
    "Gate",
    "InputError",
    "Look",
    "ModelError",
    "Question",
    "Refuse",
    "Scorer",
    "View",
    "calibrate",
    "evaluate",
    "label",
    "load_gate",
    "read_examples",
    "score",
    "write_examples",
]
