"""A record of episodes, and the self-contained page that shows it."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from askwhen.core.atomic import write_text
from askwhen.core.decision import Act, Ask, Decision, Look
from askwhen.loop import Sighting


@dataclass(frozen=True, kw_only=True)
class Moment:
    """A decision and the frames behind it. `outside` shows the scene as it was decided, and then
    as the robot moved. `plan` is set where a plan was taken up, and `answer` after an Ask."""

    tick: int
    sightings: Sequence[Sighting]
    decision: Decision
    outside: list[Any]
    plan: str | None = None
    answer: str | None = None

    @property
    def headline(self) -> str:
        match self.decision:
            case Act(choice=action):
                return f"Act: {action.replace('_', ' ')}"
            case Ask(doubt=doubt):
                return f"Ask: doubt in {'the plan' if doubt == 'plan' else doubt}"
            case Look():
                return "Look again"
        return "Refuse"


@dataclass(frozen=True, kw_only=True)
class Replay:
    """One episode. `ending` says how it turned out, on the true state."""

    title: str
    instruction: str
    moments: Sequence[Moment]
    ending: str


@dataclass(frozen=True, kw_only=True)
class Mark:
    """How one fact stands in one frame: `state` is "yes", "no" or "open"."""

    fact: str
    probability: float
    state: str
    box: tuple[float, float, float, float] | None


def marks(sighting: Sighting) -> list[Mark]:
    """A mark for each fact. One that is settled as false has no box."""
    states = {True: "yes", False: "no", None: "open"}
    return [
        Mark(
            fact=fact.replace("_", " "),
            probability=detection.probability,
            state=states[sighting.facts.get(fact)],
            box=None if sighting.facts.get(fact) is False else detection.box,
        )
        for fact, detection in sighting.detections.items()
    ]


def write_page(path: Path, replays: Sequence[Replay], promise: str, animation: bytes) -> None:
    environment = Environment(
        loader=PackageLoader("askwhen.report", ""), autoescape=True, undefined=StrictUndefined
    )
    environment.filters |= {"source": _data_url, "marks": marks}
    page = environment.get_template("replay.html").render(
        replays=replays, promise=promise, animation=base64.b64encode(animation).decode()
    )
    write_text(path, page)


def _data_url(pixels: Any) -> str:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
