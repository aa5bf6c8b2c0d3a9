"""A MuJoCo model that can be arranged and photographed."""

import itertools
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from askwhen.core.errors import InputError
from askwhen.sim.headless import REMEDY, load_mujoco

Pixels = NDArray[np.uint8]
Box = tuple[float, float, float, float]

ASSETS = Path(__file__).with_name("assets")
WIDTH, HEIGHT = 224, 140
OFFSTAGE = (0.0, 0.0, -50.0)
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))


class Stage:
    def __init__(self, name: str) -> None:
        self.mujoco = load_mujoco()
        self.model = self.mujoco.MjModel.from_xml_path(str(ASSETS / f"{name}.xml"))
        self.data = self.mujoco.MjData(self.model)
        self._renderers: dict[int, Any] = {}
        self._geom_names = [self.model.geom(index).name for index in range(self.model.ngeom)]

    def place(self, body: str, position: Sequence[float], heading: float = 0.0) -> None:
        """Move a mocap body, turned by `heading` radians about the vertical."""
        index = self.model.body(body).mocapid[0]
        self.data.mocap_pos[index] = position
        self.data.mocap_quat[index] = yaw(heading)

    def paint(self, colour: ArrayLike, *prefixes: str) -> None:
        """Colour every geom whose name starts with one of `prefixes`."""
        chosen = [name.startswith(prefixes) for name in self._geom_names]
        self.model.geom_rgba[chosen, :3] = colour

    def photograph(self, camera: str, scale: int = 1) -> Pixels:
        self._update()
        renderer = self._renderers.get(scale) or self._open_renderer(scale)
        renderer.update_scene(self.data, camera)
        return np.asarray(renderer.render())

    def box(self, body: str, camera: str) -> Box:
        """Where a body and its children fall in a camera's image, hidden or not."""
        self._update()
        root = self.model.body(body).id
        owners = self.model.geom_bodyid
        geoms = np.flatnonzero((owners == root) | (self.model.body_parentid[owners] == root))
        centres, halves = np.split(self.model.geom_aabb[geoms, None], 2, axis=2)
        turns = self.data.geom_xmat[geoms].reshape(-1, 3, 3)
        corners = (centres + halves * _CORNERS) @ turns.transpose(0, 2, 1)
        corners += self.data.geom_xpos[geoms, None]

        eye = self.data.camera(camera)
        x, y, z = ((corners.reshape(-1, 3) - eye.xpos) @ eye.xmat.reshape(3, 3)).T
        focal = HEIGHT / 2 / np.tan(np.radians(self.model.camera(camera).fovy[0]) / 2)
        across = np.clip(WIDTH / 2 - focal * x / z, 0, WIDTH)
        down = np.clip(HEIGHT / 2 + focal * y / z, 0, HEIGHT)
        return float(across.min()), float(down.min()), float(across.max()), float(down.max())

    def close(self) -> None:
        while self._renderers:
            self._renderers.popitem()[1].close()

    def _update(self) -> None:
        self.mujoco.mj_kinematics(self.model, self.data)
        self.mujoco.mj_comPos(self.model, self.data)
        self.mujoco.mj_camlight(self.model, self.data)

    def _open_renderer(self, scale: int) -> Any:
        try:
            renderer = self.mujoco.Renderer(self.model, HEIGHT * scale, WIDTH * scale)
        except Exception as error:  # Each OpenGL backend fails in its own way.
            raise InputError(f"MuJoCo cannot draw here ({error}). {REMEDY}") from error
        # At exit this runs before EGL is shut down, after which freeing a context would raise.
        weakref.finalize(self, renderer.close)
        self._renderers[scale] = renderer
        return renderer


def yaw(heading: float) -> tuple[float, float, float, float]:
    """The quaternion of a turn about the vertical."""
    return float(np.cos(heading / 2)), 0.0, 0.0, float(np.sin(heading / 2))
