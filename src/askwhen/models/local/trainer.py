"""The one loop that trains a LoRA adapter, and its checkpoints."""

import logging
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from askwhen.core.atomic import replacing
from askwhen.core.errors import ModelError
from askwhen.core.plural import counted
from askwhen.core.progress import progress
from askwhen.models.local import adapter

_WARM_UP = 0.08
_SECONDS_BETWEEN_CHECKPOINTS = 20
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")
_log = logging.getLogger("askwhen")

Row = TypeVar("Row")


def fit(
    tuned: Any,
    rows: Sequence[Row],
    loss_of: Callable[[Sequence[Row]], torch.Tensor],
    folder: Path,
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float,
    rng: Random,
) -> None:
    """Write an adapter into `folder`, going on from a checkpoint beside it if there is one.

    `loss_of` gives a batch's summed loss. Each batch recurs as the same object in every epoch, so
    that frozen layers need read it only once.
    """
    batches = [rows[start : start + batch_size] for start in range(0, len(rows), batch_size)]
    order = [batch for _ in range(epochs) for batch in rng.sample(batches, len(batches))]
    weights = [weight for weight in tuned.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, weight_decay=0.0, fused=True)
    checkpoint = folder.with_suffix(".safetensors")
    done = _resume(checkpoint, weights, optimizer)
    _log.info(f"Training on {counted(len(rows), 'row')}, in {counted(len(order) - done, 'step')}.")
    saved = time.monotonic()
    for step in progress(range(done, len(order)), "Training"):
        optimizer.param_groups[0]["lr"] = learning_rate * rate(step, len(order))
        loss = loss_of(order[step]) / batch_size
        optimizer.zero_grad()
        loss.backward()
        if not (loss.isfinite() and torch.nn.utils.clip_grad_norm_(weights, 1.0).isfinite()):
            checkpoint.unlink(missing_ok=True)
            raise ModelError("Training gave a loss that is NaN. Lower the learning rate.")
        optimizer.step()
        _log.debug("Step %d has loss %.3f.", step + 1, loss.item())
        if time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS:
            _save(checkpoint, weights, optimizer, step + 1)
            saved = time.monotonic()
    if not folder.exists():  # Another process may have finished the same training.
        with replacing(folder) as draft:
            adapter.write(tuned, draft)
    checkpoint.unlink(missing_ok=True)


def rate(step: int, steps: int) -> float:
    """A linear rise, then a linear fall."""
    rise = max(1.0, _WARM_UP * steps)
    return min((step + 1) / rise, (steps - step) / max(1.0, steps - rise), 1.0)


def _save(path: Path, weights: Sequence[torch.Tensor], optimizer: Any, done: int) -> None:
    """Write the weights and the optimizer's moments after `done` steps."""
    tensors = {"done": torch.tensor(done)}
    for number, weight in enumerate(weights):
        tensors[f"{number}.weight"] = weight.detach()
        tensors |= {f"{number}.{name}": value for name, value in optimizer.state[weight].items()}
    with replacing(path) as draft:
        save_file(tensors, draft)


def _resume(path: Path, weights: Sequence[torch.Tensor], optimizer: Any) -> int:
    """Restore a checkpoint, and return how many steps it had done."""
    try:
        tensors = load_file(path)
    except (FileNotFoundError, SafetensorError):
        return 0
    moments = {}
    for number, weight in enumerate(weights):
        weight.detach().copy_(tensors[f"{number}.weight"])
        if f"{number}.step" in tensors:
            moments[number] = {name: tensors[f"{number}.{name}"] for name in _MOMENTS}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    return int(tensors["done"])
