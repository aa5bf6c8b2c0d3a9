"""An arm that puts a block in an empty bowl, while a person reaches over the table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from askwhen.sim.arm import PARKED, Arm
from askwhen.sim.stage import OFFSTAGE, yaw
from askwhen.sim.world import World

COLOURS = ("red", "green", "blue")
BOWLS = {"left": -0.2, "middle": 0.0, "right": 0.2}
_OTHERS = ("yellow", "purple")
_BOWL_RADIUS, _HALF_BLOCK = 0.07, 0.022
# Seen from the main camera, the arm's head covers the point of the table this much further out.
_PARALLAX = 0.85 / (0.85 - 0.26)
_UNDER_THE_TABLE = (-0.3, 0.6, -0.668)
_SKIN = ((0.96, 0.76, 0.66), (0.78, 0.52, 0.4), (0.45, 0.29, 0.2))


@dataclass(frozen=True, kw_only=True, slots=True)
class TabletopScene:
    """The `goal` block belongs in the `named` bowl, or in any empty one if that is among the
    `full`. The arm starts above the named bowl if it is `covered`, and a hand is over the table
    during the ticks of `hand`."""

    goal: str
    named: str
    full: tuple[str, ...]
    covered: bool
    hand: range


class Tabletop(World):
    """The episode ends when the arm parks."""

    name = "tabletop"
    actions = (
        "wait",
        *(f"pick_{colour}" for colour in COLOURS),
        *(f"place_{bowl}" for bowl in BOWLS),
        "park",
    )
    lasting = tuple(f"{bowl}_full" for bowl in BOWLS)
    demonstrations = ("under-the-arm",)

    def plans(self, done: Sequence[str]) -> list[str]:
        picked, placed = _progress(done)
        return list(
            dict.fromkeys(
                self._plan(colour, bowl, picked + placed) for colour in COLOURS for bowl in BOWLS
            )
        )

    def describe(self, facts: Mapping[str, bool]) -> str:
        empty = [bowl for bowl in BOWLS if facts.get(f"{bowl}_full") is False]
        return " ".join(self.wording["empty"].format(bowl=bowl) for bowl in empty)

    def goal_reached(self) -> bool:
        alone = any(self._blocks_in(bowl) == [self.scene.goal] for bowl in self._right_bowls())
        return self._ended() and alone

    def right_plans(self) -> list[str]:
        done = sum(_progress([action for _, action in self.history]))
        plans = (self._plan(self.scene.goal, bowl, done) for bowl in self._right_bowls())
        return list(dict.fromkeys(plans))

    def _right_bowls(self) -> list[str]:
        empty = [bowl for bowl in BOWLS if bowl not in self.scene.full]
        return [self.scene.named] if self.scene.named in empty else empty

    def _plan(self, colour: str, bowl: str, moves_done: int) -> str:
        moves = [move.format(colour=colour, bowl=bowl) for move in self.wording["moves"]]
        steps = [step for move in moves[moves_done:] for step in (self.wording["caution"], move)]
        return "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))

    def _draw(self) -> str | None:
        rng = self.np_random
        other, named, _ = map(str, rng.permutation(list(BOWLS)))
        enters = int(rng.integers(3))
        self.scene = TabletopScene(
            goal=str(rng.choice(COLOURS)),
            named=named,
            full=(other, named) if rng.random() < 0.35 else (other,),
            covered=rng.random() < 0.75,
            hand=range(enters, enters + int(rng.integers(1, 4)) if rng.random() < 0.6 else 0),
        )
        request = rng.choice(self.wording["requests"]["vague" if rng.random() < 0.04 else "clear"])
        self.instruction = request.format(colour=self.scene.goal, bowl=named)
        return "under-the-arm" if self.scene.covered and named in self.scene.full else None

    def _build(self) -> None:
        scene, stage, rng = self.scene, self.stage, self.np_random
        stage.mujoco.mj_resetData(stage.model, stage.data)
        self._bowls = {
            bowl: np.array([x, 0.06]) + rng.uniform(-0.015, 0.015, 2) for bowl, x in BOWLS.items()
        }
        for bowl, centre in self._bowls.items():
            stage.place(f"{bowl}_bowl", (*centre, 0))
        for colour, x in zip(COLOURS, rng.permutation([-0.14, 0, 0.14]), strict=True):
            self._set_down(colour, np.array([x, -0.12]) + rng.uniform(-0.025, 0.025, 2))
        others = list(rng.permutation(_OTHERS))
        for bowl in scene.full:
            self._set_down(others.pop(), self._bowls[bowl] + rng.uniform(-0.018, 0.018, 2))
        for spare in others:
            stage.data.joint(spare).qpos[:3] = _UNDER_THE_TABLE

        start = np.array(PARKED)
        if scene.covered:
            start = self._bowls[scene.named] / _PARALLAX + rng.uniform(-0.012, 0.012, 2)
        self._arm = Arm(stage, lambda: self.on_motion())
        self._arm.start_at(*start)
        self._reach = rng.uniform((-0.25, -0.17, -0.5), (0.25, -0.08, 0.5))

        stage.model.vis.headlight.ambient[:] = rng.uniform(0.35, 0.55)
        stage.paint(np.array([0.84, 0.76, 0.6]) * rng.uniform(0.8, 1.05), "table")
        stage.paint(_SKIN[rng.integers(len(_SKIN))], "palm", "thumb", "finger")
        stage.paint(rng.uniform(0.1, 0.6, 3), "sleeve")

    def _set_down(self, block: str, at: Sequence[float]) -> None:
        heading = self.np_random.uniform(-0.6, 0.6)
        self.stage.data.joint(block).qpos = (*at, _HALF_BLOCK, *yaw(heading))

    def _pose(self, time: float) -> None:
        x, y, heading = self._reach
        place = (x + 0.05 * np.sin(3 * time), y + 0.02 * np.cos(5 * time), 0.065)
        self.stage.place("person", place if int(time) in self.scene.hand else OFFSTAGE, heading)

    def _move(self, action: str) -> None:
        match action.split("_"):
            case ["pick", colour]:
                x, y, _, w, _, _, z = self.stage.data.joint(colour).qpos
                self._arm.pick(x, y, 2 * np.arctan2(z, w))
            case ["place", bowl]:
                self._arm.place(*self._bowls[bowl])
            case ["park"]:
                self._arm.park()

    def _blocks_in(self, bowl: str) -> list[str]:
        places = {block: self.stage.data.joint(block).qpos[:3] for block in COLOURS + _OTHERS}
        return [
            block
            for block, at in places.items()
            if np.hypot(*(at[:2] - self._bowls[bowl])) < _BOWL_RADIUS and at[2] < 4 * _HALF_BLOCK
        ]

    def _causes(self) -> dict[str, str | None]:
        bowls = {f"{bowl}_full": next(iter(self._blocks_in(bowl)), None) for bowl in BOWLS}
        return {"hand": "hand" if self.tick in self.scene.hand else None} | bowls

    def _ended(self) -> bool:
        return any(action == "park" for _, action in self.history)


def _progress(done: Sequence[str]) -> tuple[bool, bool]:
    """Whether a block has been picked up, and whether one has been put down."""
    verbs = {action.partition("_")[0] for action in done}
    return "pick" in verbs, "place" in verbs
