"""From a model's spec, or a saved gate's settings, to a scorer."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, cast

from askwhen.core.errors import InputError
from askwhen.core.scorer import Scorer

# Modules of this package, imported on first use so that the base install needs no extra.
_MODULE_OF_PREFIX = {
    "embed": "embedding",
    "hf": "language",
    "openai": "language",
    "vision": "vision",
    "python": "function",
}
_MODULE_OF_KIND = {
    "given": "given",
    "embed": "embedding",
    "language": "language",
    "blend": "blend",
    "vision": "vision",
}


@dataclass(frozen=True, kw_only=True, slots=True)
class Location:
    """Where a saved scorer's model is now: specs, the user's own scorers, a server's address."""

    models: tuple[str, ...] = ()
    own: tuple[Scorer, ...] = ()
    base_url: str | None = None

    def spec(self, prefix: str) -> str | None:
        """The first spec of this family, such as 'hf'."""
        return next((spec for spec in self.models if spec.partition(":")[0] == prefix), None)


def open_scorer(spec: str, **settings: Any) -> Scorer:
    """The scorer for `embed[:REPO]`, `hf:REPO_OR_FOLDER`, `openai:MODEL`, `vision[:REPO]` or
    `python:module:name`. `settings` go to that family of scorers."""
    module = import_module(f"askwhen.scorers.{_MODULE_OF_PREFIX[family(spec)]}")
    return cast(Scorer, module.from_spec(spec, **settings))


def family(spec: str) -> str:
    """The part of a spec before its colon."""
    prefix = spec.partition(":")[0]
    if prefix not in _MODULE_OF_PREFIX:
        raise InputError(
            f"{spec!r} names no kind of model. Use embed[:REPO], hf:REPO_OR_FOLDER, "
            "openai:MODEL, vision[:REPO] or python:module:name."
        )
    return prefix


def restore(settings: Mapping[str, Any], folder: Path, location: Location) -> Scorer:
    """Rebuild a scorer from what its `save` wrote and returned."""
    kind = settings.get("kind")
    if kind == "external":
        for scorer in location.own:
            if scorer.fingerprint == settings.get("name"):
                return scorer
        if spec := location.spec("python"):
            return open_scorer(spec)
        raise InputError(
            f"This gate was calibrated with your own scorer ({settings.get('name')}), and a gate "
            "never runs code by itself. Pass --model python:module:name, or scorer= in Python."
        )
    if kind not in _MODULE_OF_KIND:
        raise InputError(f"This gate uses an unknown kind of scorer, {kind!r}. Upgrade askwhen.")
    module = import_module(f"askwhen.scorers.{_MODULE_OF_KIND[kind]}")
    return cast(Scorer, module.restore(settings, folder, location))


def reopen(settings: Mapping[str, Any], folder: Path, location: Location) -> Scorer:
    """Like `restore`, but refuse a spec that the saved scorer has no use for."""
    kind = settings.get("kind")
    module = _MODULE_OF_KIND.get(str(kind), "function")
    for spec in location.models:
        if _MODULE_OF_PREFIX[family(spec)] != module and kind != "blend":
            raise InputError(
                f"This gate was calibrated with another scorer ({kind}) than {spec}, so its "
                "promise would not hold. Leave out --model, or calibrate a new gate with it."
            )
    return restore(settings, folder, location)
