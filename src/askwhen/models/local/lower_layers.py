"""The frozen layers of a network, whose output is the same in every epoch."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

_MOST_BYTES = 2 << 30


class LowerLayers:
    """Remembers what the first `count` layers give for a pass, and skips them when it recurs."""

    def __init__(self, layers: torch.nn.ModuleList, count: int) -> None:
        self._layers = layers
        self._frozen = list(layers[:count])
        self._outputs: dict[Hashable, torch.Tensor] = {}
        self._bytes = 0

    @contextmanager
    def reading(self, key: Hashable) -> Iterator[None]:
        """Wrap one forward pass. Equal keys must mean equal inputs."""
        if key in self._outputs:
            self._put([_Replay(self._outputs[key])] * len(self._frozen))
            try:
                yield
            finally:
                self._put(self._frozen)
        elif self._frozen and self._bytes < _MOST_BYTES:
            with self._frozen[-1].register_forward_hook(lambda _, __, out: self._keep(key, out)):
                yield
        else:
            yield

    def _keep(self, key: Hashable, output: object) -> None:
        if isinstance(output, torch.Tensor):  # A few models pass more than one tensor upwards.
            self._outputs[key] = output.to("cpu", copy=True)
            self._bytes += output.nbytes

    def _put(self, layers: list[Any]) -> None:
        for number, layer in enumerate(layers):
            self._layers[number] = layer


class _Replay(torch.nn.Module):
    def __init__(self, output: torch.Tensor) -> None:
        super().__init__()
        self._output = output

    def forward(self, hidden_states: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
        return self._output.to(hidden_states.device)
