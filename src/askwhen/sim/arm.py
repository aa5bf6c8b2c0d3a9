"""The tabletop's arm: inverse kinematics and its skills. Blocks move only by contact."""

from collections.abc import Callable

import numpy as np

from askwhen.sim.stage import Stage

PARKED = (0.42, 0.3)
_BASE = np.array([0.0, 0.38])
_LINK = 0.3
_HIGH, _LOW = 0.15, 0.02
_OPEN, _SHUT = 0.036, 0.008
_JOINTS = ("shoulder", "elbow", "lift", "wrist", "left_finger", "right_finger")
_WAYPOINTS = 20


class Arm:
    def __init__(self, stage: Stage, on_motion: Callable[[], None]) -> None:
        self._stage = stage
        self._on_motion = on_motion

    def start_at(self, x: float, y: float) -> None:
        targets = (*_hinges(x, y), _HIGH, 0.0, _OPEN, _OPEN)
        self._stage.data.ctrl[:] = targets
        for joint, target in zip(_JOINTS, targets, strict=True):
            self._stage.data.joint(joint).qpos = target

    def pick(self, x: float, y: float, heading: float) -> None:
        self._swing(x, y, heading)
        self._glide(0.1, left_finger=_OPEN, right_finger=_OPEN)
        self._glide(0.3, lift=_LOW)
        self._glide(0.15, left_finger=_SHUT, right_finger=_SHUT)
        self._glide(0.3, lift=_HIGH)

    def place(self, x: float, y: float) -> None:
        self._swing(x, y, 0.0)
        self._glide(0.3, lift=_LOW + 0.004)
        self._glide(0.15, left_finger=_OPEN, right_finger=_OPEN)
        self._glide(0.3, lift=_HIGH)

    def park(self) -> None:
        self._swing(*PARKED, 0.0)

    def _swing(self, x: float, y: float, heading: float) -> None:
        shoulder, elbow = _hinges(x, y)
        self._glide(0.6, shoulder=shoulder, elbow=elbow, wrist=heading - shoulder - elbow)

    def _glide(self, seconds: float, **targets: float) -> None:
        """Ease the servos' targets to their new values, and give the joints time to follow."""
        model, data = self._stage.model, self._stage.data
        start = data.ctrl.copy()
        end = np.array([targets.get(joint, at) for joint, at in zip(_JOINTS, start, strict=True)])
        steps = max(1, round(seconds / model.opt.timestep / _WAYPOINTS))
        for share in np.minimum(np.arange(1, _WAYPOINTS + 5) / _WAYPOINTS, 1):
            data.ctrl[:] = start + (end - start) * (1 - np.cos(np.pi * share)) / 2
            self._stage.mujoco.mj_step(model, data, steps)
        self._on_motion()


def _hinges(x: float, y: float) -> tuple[float, float]:
    """Shoulder and elbow angles that put the gripper over (x, y): two equal links and the line to
    the target form an isosceles triangle."""
    across, along = np.array([x, y]) - _BASE
    half_bend = np.arccos(min(np.hypot(across, along) / (2 * _LINK), 1.0))
    return float(np.arctan2(across, -along) + half_bend), float(-2 * half_bend)
