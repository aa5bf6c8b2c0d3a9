"""What the loop needs of a robot's cameras, and which frames it refuses."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Protocol

import numpy as np

from askwhen.core.errors import InputError
from askwhen.core.question import View

MAIN = "main"


class Cameras(Protocol):
    """A main camera and, if the robot has them, one on each side."""

    @property
    def sides(self) -> Sequence[str]:
        """Which of "left" and "right" have a camera, as seen in the main camera's image."""

    def capture(self, camera: str) -> View:
        """The newest frame of "main", "left" or "right", with its `image` and its `time`."""

    def hold(self) -> None:
        """Stay still for long enough that the scene may change."""

    def now(self) -> float:
        """The time in seconds, on the clock that stamps the frames."""


class CameraFault(Exception):
    """A frame that must not be used. The message is a sentence for the operator."""


def take_frame(cameras: Cameras, camera: str, *, newer_than: float, max_age: float) -> View:
    """A sound, fresh frame, with its image as an RGB array."""
    from askwhen.models.images import read_image

    try:
        view = cameras.capture(camera)
    except Exception as error:  # A driver may raise anything.
        raise CameraFault(f"The {camera} camera failed: {error!r}.") from error
    if not isinstance(view, View) or view.image is None:
        raise CameraFault(f"The {camera} camera gave no image.")
    if check_age(view, camera, cameras.now(), max_age) <= newer_than:
        raise CameraFault(f"The {camera} camera is frozen: its frame is no newer than the last.")
    try:
        image = read_image(view.image)
    except InputError as error:
        raise CameraFault(f"The {camera} camera's frame is unusable: {error}") from error
    pixels = np.asarray(image)
    if all(low == high for low, high in np.reshape(image.getextrema(), (-1, 2))):
        raise CameraFault(f"The {camera} camera's frame is blank.")
    return replace(view, image=pixels, camera=camera)


def check_age(view: View, camera: str, now: float, max_age: float) -> float:
    """The frame's time, if it is recent."""
    if not isinstance(view.time, Real):
        raise CameraFault(f"The {camera} camera's frame has no time, so its age is unknown.")
    age = now - view.time
    if age < 0:
        raise CameraFault(
            f"The {camera} camera's frame is from the future. Use one clock for both."
        )
    if not age <= max_age:
        raise CameraFault(
            f"The {camera} camera's frame is stale: {age:.2f} s old, and max_age is {max_age} s."
        )
    return float(view.time)
