"""LoRA fine-tuning, with loss = -log(mass of the right replies / mass of all the replies)."""

import logging
import math
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from transformers.pytorch_utils import Conv1D

from askwhen.core.atomic import replacing
from askwhen.core.errors import ModelError
from askwhen.core.progress import progress
from askwhen.models.local import adapter
from askwhen.models.local.lower_layers import LowerLayers
from askwhen.models.local.network import Network
from askwhen.models.local.recipe import Recipe
from askwhen.models.local.trie import Request, Tokens, pack, shared_length

_SECONDS_BETWEEN_CHECKPOINTS = 20
_WARM_UP = 0.08
# More than in scoring: no cache carries the shared prompt from one pass to the next.
_TOKENS_IN_A_PASS = 400
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")
_log = logging.getLogger("askwhen")


@dataclass(frozen=True, kw_only=True, slots=True)
class Drill:
    """A lesson as tokens. The first `right` continuations are the right ones."""

    request: Request
    right: int


def drill(request: Request, right: Sequence[int], *, whole_replies: bool) -> Drill:
    """Unless `whole_replies`, cut each wrong reply after its first token that no right one has.

    A prefix holds at least the mass of the replies that start with it, so the loss becomes an
    upper bound on the whole one, and the network need read only the right replies.
    """
    good = dict.fromkeys(request.continuations[position] for position in right)

    def cut(reply: Tokens) -> Tokens:
        return reply[: 1 + max(shared_length(reply, other) for other in good)]

    wrong = [reply for reply in request.continuations if reply not in good]
    rivals = dict.fromkeys(wrong if whole_replies else map(cut, wrong))
    return Drill(
        request=Request(context=request.context, continuations=[*good, *rivals]), right=len(good)
    )


def train(network: Network, drills: Sequence[Drill], recipe: Recipe, folder: Path) -> None:
    """Write an adapter into `folder`, going on from a checkpoint beside it if there is one."""
    tuned, lower = _attach(network, recipe)
    weights = [weight for weight in tuned.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, weight_decay=0.0, fused=True)
    checkpoint = folder.with_suffix(".safetensors")
    done = _resume(checkpoint, weights, optimizer)
    batches, order = _schedule(drills, recipe)
    _log.info("Adapting the model on %d rows, in %d steps.", len(drills), len(order) - done)
    saved = time.monotonic()
    for step in progress(range(done, len(order)), "Adapting"):
        optimizer.param_groups[0]["lr"] = recipe.learning_rate * _rate(step, len(order))
        loss = _loss(network, lower, batches[order[step]], order[step]) / recipe.batch_size
        optimizer.zero_grad()
        loss.backward()
        if not (loss.isfinite() and torch.nn.utils.clip_grad_norm_(weights, 1.0).isfinite()):
            checkpoint.unlink(missing_ok=True)
            raise ModelError("Training gave a loss that is NaN. Lower the learning_rate.")
        optimizer.step()
        _log.debug("Step %d has loss %.3f.", step + 1, loss.item())
        if time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS:
            _save(checkpoint, weights, optimizer, step + 1)
            saved = time.monotonic()
    if not folder.exists():  # Another process may have finished the same training.
        with replacing(folder) as draft:
            adapter.write(tuned, draft)
    checkpoint.unlink(missing_ok=True)


def _loss(network: Network, lower: LowerLayers, batch: Sequence[Drill], key: int) -> torch.Tensor:
    sizes = [len(item.request.continuations) for item in batch]
    scores = torch.zeros(sum(sizes))
    tries = pack([item.request for item in batch], network.reach, _TOKENS_IN_A_PASS)
    for number, trie in enumerate(tries):
        with lower.reading((key, number)):
            values, owners = network.log_probabilities(trie, reuse=False)
        scores = scores.index_add(0, owners, values)
    losses = [
        row.logsumexp(0) - row[: item.right].logsumexp(0)
        for item, row in zip(batch, scores.split(sizes), strict=True)
    ]
    return torch.stack(losses).sum()


def _attach(network: Network, recipe: Recipe) -> tuple[Any, LowerLayers]:
    """Put LoRA on every projection of the upper layers."""
    model = network.model
    stacks = [pair for pair in model.named_modules() if isinstance(pair[1], torch.nn.ModuleList)]
    stack, layers = max(stacks, key=lambda pair: sum(p.numel() for p in pair[1].parameters()))
    frozen = len(layers) - math.ceil(recipe.depth * len(layers))
    targets = {
        f"{stack}.{number}.{name}": module
        for number in range(frozen, len(layers))
        for name, module in layers[number].named_modules()
        # State-space layers read these weights directly, which would bypass an adapter.
        if isinstance(module, torch.nn.Linear | Conv1D)
        and not (name.endswith(("out_proj", "dt_proj")) and network.reach == 0)
    }
    config = LoraConfig(
        r=recipe.rank,
        lora_alpha=2 * recipe.rank,
        target_modules="|".join(targets),
        fan_in_fan_out=any(isinstance(module, Conv1D) for module in targets.values()),
    )
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(recipe.seed)
        tuned = get_peft_model(model, config).eval()
    return tuned, LowerLayers(layers, frozen if network.reach else 0)


def _schedule(drills: Sequence[Drill], recipe: Recipe) -> tuple[list[list[Drill]], list[int]]:
    """Batches, and which one each step takes. They stay whole so that their passes recur."""
    rng = random.Random(recipe.seed)
    shuffled, size = rng.sample(drills, len(drills)), recipe.batch_size
    batches = [shuffled[start : start + size] for start in range(0, len(drills), size)]
    epochs = [rng.sample(range(len(batches)), len(batches)) for _ in range(recipe.epochs)]
    return batches, [number for epoch in epochs for number in epoch]


def _rate(step: int, steps: int) -> float:
    """A linear rise, then a linear fall."""
    rise = max(1.0, _WARM_UP * steps)
    return min((step + 1) / rise, (steps - step) / max(1.0, steps - rise), 1.0)


def _save(path: Path, weights: Sequence[torch.Tensor], optimizer: Any, done: int) -> None:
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
