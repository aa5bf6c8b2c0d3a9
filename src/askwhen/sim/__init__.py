"""Two MuJoCo worlds, registered with Gymnasium on import. Needs the `sim` extra."""

from askwhen.core.extras import require

require("sim")

import gymnasium  # noqa: E402

from askwhen.sim.street import Street  # noqa: E402
from askwhen.sim.tabletop import Tabletop  # noqa: E402

# Looks take no tick, so an agent that only looks needs a limit of its own.
gymnasium.register("askwhen/Street-v0", "askwhen.sim:Street", max_episode_steps=64)
gymnasium.register("askwhen/Tabletop-v0", "askwhen.sim:Tabletop", max_episode_steps=64)

__all__ = ["Street", "Tabletop"]
