"""A gate that takes another look at a hidden traffic light before it asks.

Needs the `vision` extra. The lights are drawn here; for photos, give each View a path.
"""

import random

from PIL import Image, ImageDraw

import askwhen
from askwhen.scorers import open_scorer

COLOURS = ["red", "yellow", "green"]
rng = random.Random(0)


def view_of(colour, hidden):
    image = Image.new("RGB", (24, 60), (rng.randrange(60),) * 3)
    draw = ImageDraw.Draw(image)
    left, top = rng.randrange(8), 20 * COLOURS.index(colour) + rng.randrange(4)
    draw.ellipse((left, top, left + 16, top + 16), fill=colour)
    if hidden:
        draw.rectangle((1, 0, 24, 60), fill=rng.choice(["silver", "navy", "tan"]))
    return askwhen.View(image=image)


examples = [
    askwhen.Example(
        instruction="Which lamp is lit?",
        options=COLOURS,
        acceptable=[colour],
        views=[view_of(colour, hidden=rng.random() < 0.5) for _ in range(3)],
    )
    for colour in rng.choices(COLOURS, k=100)
]
scorer = open_scorer("vision", layers=3)  # The first layers are enough for plain colours.
gate = askwhen.calibrate(examples[30:], scorer=scorer, train=examples[:30], target=0.95)
print(gate.promise)

views = []
for hidden in (True, True, False):
    views.append(view_of("green", hidden))
    question = askwhen.Question(instruction="Which lamp is lit?", options=COLOURS, views=views)
    decision = gate.decide(question)
    print(f"View {len(views)}: {decision}")
    if not isinstance(decision, askwhen.Look):
        break
