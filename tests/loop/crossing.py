"""A cheap stand-in for a robot at a crossing. A frame's pixels carry its detections."""

from dataclasses import dataclass, field

import numpy as np

from askwhen import Act, Ask, View
from askwhen.loop import Detection, Loop, Perception
from askwhen.rules import parse_rules

RULES = parse_rules("""
[facts]
pedestrian = ["pedestrian"]
red_light = ["red light"]
[actions]
wait = ["wait"]
forward = ["go straight"]
turn_left = ["turn left"]
[rules]
yield_to_people = "G(pedestrian -> wait)"
stop_on_red = "G(red_light -> !forward)"
""")
CAREFUL = "1. Wait until there is no pedestrian and no red light.\n2. Go straight."
CAREFUL_LEFT = "1. Wait until there is no pedestrian.\n2. Turn left."
RECKLESS = "1. Go straight."
_SCALE = 255 * 256 + 255


def picture(pedestrian=0.0, red_light=0.0, x=10):
    """A frame 100 pixels wide, in which each fact has this probability and a box at `x`."""
    pixels = np.zeros((2, 100, 3), np.uint8)
    for column, probability in enumerate((pedestrian, red_light)):
        pixels[0, column] = (*divmod(round(probability * _SCALE), 256), x)
    pixels[1] = 255
    return pixels


class PixelDetector:
    fingerprint = "pixels"

    def detect(self, view):
        cells = view.image[0, :2].tolist()
        return {
            fact: Detection(probability=(high * 256 + low) / _SCALE, box=(x - 2, 0, x + 2, 2))
            for fact, (high, low, x) in zip(RULES.facts, cells, strict=True)
        }


@dataclass
class Rig:
    """`show(camera, rig)` gives each frame's image, or a whole View."""

    show: object
    sides: tuple = ("left", "right")
    clock: float = 0.0
    holds: int = 0
    actions: list = field(default_factory=list)
    captures: list = field(default_factory=list)

    def capture(self, camera):
        self.clock += 0.01
        self.captures.append(camera)
        shown = self.show(camera, self)
        return shown if isinstance(shown, View) else View(image=shown, time=self.clock)

    def hold(self):
        self.clock += 1
        self.holds += 1

    def now(self):
        return self.clock


class Scripted:
    """Gives these plans in turn, and then the last one again."""

    promise = None

    def __init__(self, *plans, others=()):
        self.plans = list(plans)
        self.others = dict.fromkeys(others, 0.1)

    def plan(self, situation):
        plan = self.plans.pop(0) if len(self.plans) > 1 else self.plans[0]
        return Act(choice=plan, index=0, reason="", probabilities=self.others)


def make_loop(planner=None, level=0.9, **settings):
    perception = Perception(detector=PixelDetector(), level=level)
    planner = planner or Scripted(CAREFUL)
    return Loop(rules=RULES, perception=perception, planner=planner, **settings)


def drive(task, rig, person=lambda question: None, ticks=8):
    """Every decision of a task."""
    decisions = []
    for decision in task:
        decisions.append(decision)
        if isinstance(decision, Act):
            rig.actions.append(decision.choice)
        elif isinstance(decision, Ask):
            task.answer(person(decision))
        assert len(decisions) < 200, "the task does not end"
        if len(rig.actions) == ticks:
            break
    return decisions


def run(rig, person=lambda question: None, **settings):
    return drive(make_loop(**settings).start("Drive on.", rig), rig, person)


def kinds(decisions):
    return [decision.kind for decision in decisions]
