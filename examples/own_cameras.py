"""The loop on your own robot: cameras, a detector, rules and a planner.

The robot here is a toy. It faces a door, and a plant hides part of the main camera's view.
"""

import numpy as np

import askwhen
from askwhen.loop import Detection, Loop, certify_perception
from askwhen.rules import parse_rules

RULES = parse_rules("""
[facts]
person = ["person in the doorway", "person"]
[actions]
wait = ["wait"]
enter = ["go through the door"]
[rules]
give_way = "G(person -> wait)"
""")


class Robot:
    """Implements askwhen.loop.Cameras. A warm patch in the image is a person."""

    sides = ("left",)

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.busy_for = self.rng.integers(3)
        self.clock = 0.0

    def capture(self, camera):
        self.clock += 0.03
        warmth = (25 if camera == "main" else 90) * bool(self.busy_for)
        pixels = self.rng.normal(100 + warmth + self.rng.normal(0, 8), 4, (8, 8))
        return askwhen.View(image=pixels.astype(np.uint8), time=self.clock)

    def hold(self):
        self.clock += 1

    def now(self):
        return self.clock

    def do(self, action):
        self.busy_for = max(0, self.busy_for - 1)


class WarmthDetector:
    fingerprint = "warmth 1"

    def detect(self, view):
        middle = 112 if view.camera == "main" else 145
        probability = 1 / (1 + np.exp((middle - view.image.mean()) / 3))
        return {"person": Detection(probability=probability, box=(0, 0, 3, 8))}


class OnePlan:
    promise = None

    def plan(self, situation):
        plan = "1. Wait until there is no person.\n2. Go through the door."
        return askwhen.Act(choice=plan, index=0, reason="It is the only plan.")


def run(perception, seed, say=lambda text: None):
    """One episode, and whether every frame was read rightly."""
    robot, misread = Robot(seed), []
    loop = Loop(rules=RULES, perception=perception, planner=OnePlan(), looks=["switch", "stay"])
    say(loop.promise)
    task = loop.start(
        "Go in.",
        robot,
        on_frame=lambda frame: misread.extend(frame.misreads({"person": robot.busy_for > 0})),
    )
    for decision in task:
        say(f"{decision.kind}: {getattr(decision, 'choice', decision.reason)}")
        match decision:
            case askwhen.Act(choice=action):
                robot.do(action)
            case askwhen.Ask():
                task.answer("person" if robot.busy_for else "not person")
    return not misread


perception = certify_perception(WarmthDetector(), run, scenes=range(200), target=0.95)
run(perception, seed=1002, say=print)
