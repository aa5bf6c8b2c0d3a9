"""A gate around your own scoring function, from calibration to a decision."""

import re

import askwhen
from askwhen.tasks import generate


def overlap(question):
    """Stands where your planner would: the more words an option shares, the likelier it is."""
    words = set(re.findall(r"\w+", question.instruction.lower()))
    return [3 ** len(words & set(option.split())) for option in question.options]


gate = askwhen.calibrate(generate("kitchen", 400, seed=1), scorer=overlap, target=0.7)
print(gate.promise)

result = askwhen.evaluate(gate, generate("kitchen", 400, seed=2))
print(f"success {result.success:.0%}, help {result.help_rate:.0%}")

question = askwhen.Question(
    instruction="Bring the apple to me",
    options=["bring the apple to the user", "bring the pear to the user", "put the apple away"],
)
match gate.decide(question):
    case askwhen.Act(choice=skill):
        print("Doing:", skill)
    case askwhen.Ask(options=menu):
        print("Which one?", menu)
