"""Sort three foods, in any order, under a promise for the whole task.

The robot knows how popular each food is, but not this person's taste. It records tasks, calibrates
on them, and then runs new ones while a function stands in for the person.
"""

import random

import askwhen
from askwhen.loop import record_episode, run_episode

POPULARITY = {"apple": 0.97, "pear": 0.9, "pizza": 0.8, "cheese": 0.6, "celery": 0.3, "liver": 0.05}


def popularity(question):
    """The scorer: it deals first with the food that it is surest of. A model fits here too."""
    left = [food for food in POPULARITY if f"keep the {food}" in question.options]
    food = max(left, key=lambda food: abs(POPULARITY[food] - 0.5))
    guess = {f"keep the {food}": POPULARITY[food], f"bin the {food}": 1 - POPULARITY[food]}
    return [guess.get(option, 0) for option in question.options]


class Table:
    def __init__(self, seed):
        rng = random.Random(seed)
        self.foods = rng.sample(list(POPULARITY), 3)
        self.wanted = {
            f"{'keep' if rng.random() < POPULARITY[food] else 'bin'} the {food}"
            for food in self.foods
        }

    def next_step(self, done):
        left = [food for food in self.foods if not any(food in action for action in done)]
        if not left:
            return None
        options = [f"{verb} the {food}" for food in left for verb in ("keep", "bin")]
        return askwhen.Question(instruction="Keep what I like, and bin the rest.", options=options)

    def judge(self, example, option):
        return option in self.wanted

    def answer(self, question, ask):
        return next((option for option in ask.options if option in self.wanted), None)


rows = []
for seed in range(400):
    table = Table(seed)
    rows += record_episode(popularity, table.next_step, judge=table.judge, name=f"table-{seed}")
gate = askwhen.calibrate(rows, scorer=popularity, target=0.85)
print(gate.promise)

tables = [Table(seed) for seed in range(400, 1400)]
runs = [run_episode(gate, table.next_step, answer=table.answer) for table in tables]
for decision, action in zip(runs[0].decisions, runs[0].actions, strict=True):
    print(f"  {decision.kind}: {action}")

succeeded = sum(set(run.actions) == table.wanted for run, table in zip(runs, tables, strict=True))
asks = [decision.kind == "ask" for run in runs for decision in run.decisions]
print(
    f"{succeeded} of {len(runs)} new tasks succeeded; {sum(asks) / len(asks):.0%} of steps asked."
)
