"""MuJoCo, set up to draw without a screen."""

import os
import subprocess
import sys
from functools import cache
from typing import Any

from askwhen.core.errors import InputError
from askwhen.core.extras import require

_TRIAL = "import mujoco; mujoco.GLContext(8, 8).make_current()"
REMEDY = (
    "MuJoCo needs EGL or OSMesa to draw without a screen. On Debian or Ubuntu, run: "
    "apt-get install libosmesa6. Leave MUJOCO_GL unset, or set it to egl or osmesa."
)


@cache
def load_mujoco() -> Any:
    """The mujoco module. On Linux, unless MUJOCO_GL says otherwise, it draws with the first of
    EGL and OSMesa that works."""
    require("sim")
    if sys.platform == "linux" and "mujoco" not in sys.modules and not os.getenv("MUJOCO_GL"):
        os.environ["MUJOCO_GL"] = working_backend()
    try:
        import mujoco
    except Exception as error:  # PyOpenGL fails in many ways when its library is missing.
        raise InputError(f"MuJoCo cannot be loaded ({error}). {REMEDY}") from error
    return mujoco


def working_backend() -> str:
    """Each is tried in a process of its own, since PyOpenGL binds to one for good on import."""
    for backend in ("egl", "osmesa"):
        settings = os.environ | {"MUJOCO_GL": backend, "PYOPENGL_PLATFORM": backend}
        command = [sys.executable, "-P", "-c", _TRIAL]
        if subprocess.run(command, env=settings, capture_output=True, check=False).returncode == 0:
            return backend
    raise InputError(f"Neither EGL nor OSMesa works here. {REMEDY}")
