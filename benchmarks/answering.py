"""A taught model's answers in one batch, beside one question at a time. Needs the extra `local`.

The model is taught first, which is cached and not timed. Times are seconds of CPU.
"""

import argparse
import time

from rows import show

from askwhen.confidence import calibrated_math, teach

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="hf:HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--lessons", type=int, default=100)
parser.add_argument("--questions", type=int, default=96)
args = parser.parse_args()

taught = teach(calibrated_math("add-subtract", args.lessons, split="train"), model=args.model)
questions = [problem.question for problem in calibrated_math("add-subtract", args.questions)]
taught.answer(["What is 1 + 1?"])  # Loads the weights.

start = time.process_time()
alone = [taught.answer([question])[0] for question in questions]
middle = time.process_time()
together = taught.answer(questions)
slow, fast = middle - start, time.process_time() - middle

pairs = list(zip(alone, together, strict=True))
show(
    "speed",
    (0, 0),
    questions=len(pairs),
    one_at_a_time_s=slow,
    together_s=fast,
    times_as_fast=slow / fast,
    same_answers=sum(one.guess == other.guess for one, other in pairs),
    largest_gap=f"{max(abs(one.confidence - other.confidence) for one, other in pairs):.0e}",
)
