"""A vision-language model of the SmolVLM family that runs in this process."""

import math
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import torch
from cachetools import LRUCache

from askwhen.core.digest import digest
from askwhen.core.errors import InputError, ModelError
from askwhen.core.language import Prompt, check_sampling
from askwhen.core.progress import progress
from askwhen.models.hub import found_again, whereabouts
from askwhen.models.images import pixels_digest, read_image
from askwhen.models.pretrained import (
    default_device,
    load_weights,
    model_errors,
    model_folder,
    quiet,
    weights_digest,
)
from askwhen.models.vision_chat import VisionChat

_IMAGES_KEPT = 256
_REPLIES_PER_PASS = 32


class VisionLanguageModel:
    """A LanguageModel whose prompts may hold images.

    Each image is one tile, not SmolVLM's usual seventeen, and its features are kept, since they
    cost more than the rest of a short prompt.
    """

    remote = False

    def __init__(self, repo_or_folder: str, *, device: str | None = None) -> None:
        self._name = repo_or_folder
        self._device = device or default_device()
        self._folder = model_folder(repo_or_folder)
        self._seen: LRUCache[str, torch.Tensor] = LRUCache(_IMAGES_KEPT)

    @classmethod
    def reopen(
        cls, settings: Mapping[str, Any], folder: Path, repo_or_folder: str | None = None
    ) -> Self:
        """The model that `save` described, from `repo_or_folder` if it has moved."""
        if settings.get("version") != 1:
            raise InputError("This gate's model is in an unknown format. Upgrade askwhen.")
        return cls(repo_or_folder or found_again(settings, folder, "hf"))

    def save(self, folder: Path) -> dict[str, Any]:
        return {"kind": "hf", "version": 1, "images": True} | whereabouts(self._name, folder)

    @cached_property
    def fingerprint(self) -> str:
        template = self._chat.render(Prompt(text="a", system="b", images=(None,)))
        return f"hf:float32:{digest('one tile 1', weights_digest(self._folder), template)}"

    def first_tokens(
        self, prompts: Sequence[Prompt], words: Sequence[str]
    ) -> list[list[float | None]]:
        spellings = [self._chat.spellings(word) for word in words]
        openings = [tokens for ways in spellings for tokens in ways]
        rows = (iter(self._score(prompt, openings)) for prompt in progress(prompts, "Scoring"))
        return [[sum(math.exp(next(row)) for _ in ways) for ways in spellings] for row in rows]

    def likelihoods(
        self, prompts: Sequence[Prompt], replies: Sequence[Sequence[str]]
    ) -> list[list[float]]:
        return [
            self._score(prompt, self._chat.replies(prompt, texts))
            for prompt, texts in zip(progress(prompts, "Scoring"), replies, strict=True)
        ]

    def generate(
        self,
        prompts: Sequence[Prompt],
        *,
        max_tokens: int,
        temperature: float = 0.0,
        samples: int = 1,
        seed: int = 0,
    ) -> list[list[str]]:
        check_sampling(max_tokens, temperature, samples)
        sampling = {"temperature": temperature, "top_k": 0, "num_return_sequences": samples}
        settings = {"do_sample": True, **sampling} if temperature else {"do_sample": False}
        rows = []
        for prompt in progress(prompts, "Generating"):
            with self._failures(), torch.inference_mode(), torch.random.fork_rng(), quiet():
                torch.manual_seed(seed)
                context = self._context(prompt, max_tokens)[None]
                tokens = self._model.generate(
                    inputs_embeds=context,
                    attention_mask=context.new_ones(context.shape[:2], dtype=torch.long),
                    max_new_tokens=max_tokens,
                    logits_processor=[lambda _, logits: _checked(logits)],
                    **settings,
                )
            texts = self._processor.batch_decode(tokens, skip_special_tokens=True)
            rows.append([text.strip() for text in texts] * (samples // len(texts)))
        return rows

    def _score(self, prompt: Prompt, replies: Sequence[Sequence[int]]) -> list[float]:
        with self._failures(), torch.inference_mode():
            context = self._context(prompt, max(map(len, replies), default=0))
            return [
                value
                for start in range(0, len(replies), _REPLIES_PER_PASS)
                for value in self._score_packed(context, replies[start : start + _REPLIES_PER_PASS])
            ]

    def _score_packed(self, context: torch.Tensor, replies: Sequence[Sequence[int]]) -> list[float]:
        """One pass over the context and all the replies, each of which sees the context alone."""
        length, device = len(context), self._device
        tokens = torch.tensor([token for reply in replies for token in reply], device=device)
        depths = torch.tensor([n for reply in replies for n in range(len(reply))], device=device)
        owners = torch.cat([depths.new_zeros(length), (depths == 0).cumsum(0)])
        visible = ((owners == 0) | (owners == owners[:, None])).tril()
        logits = self._model(
            inputs_embeds=torch.cat([context, self._model.get_input_embeddings()(tokens)])[None],
            attention_mask=torch.where(visible, 0.0, torch.finfo(context.dtype).min)[None, None],
            position_ids=torch.cat([torch.arange(length, device=device), length + depths])[None],
            logits_to_keep=len(tokens) + 1,
            use_cache=False,
        ).logits[0]
        # Row 0 follows the context, and row i follows token i - 1.
        rows = torch.arange(len(tokens), device=device) * (depths > 0)
        values = _checked(logits).log_softmax(dim=-1)[rows, tokens]
        return [part.sum().item() for part in values.split([len(reply) for reply in replies])]

    def _context(self, prompt: Prompt, room: int) -> torch.Tensor:
        """The prompt's embeddings, with the images' in place, if `room` more tokens fit."""
        images = [read_image(image) for image in prompt.images]
        inputs = self._processor(
            text=self._chat.render(prompt),
            images=[images] if images else None,
            do_image_splitting=False,
            add_special_tokens=False,
            return_tensors="pt",
        ).to(self._device)
        tokens, config = inputs.input_ids[0], self._model.config
        if len(tokens) + room > config.text_config.max_position_embeddings:
            raise ModelError(
                f"The prompt and its reply take {len(tokens) + room:,} tokens, and {self._name} "
                f"reads {config.text_config.max_position_embeddings:,}. Shorten the prompt."
            )
        embeddings: torch.Tensor = self._model.get_input_embeddings()(tokens)
        if images:
            tiles = zip(map(pixels_digest, images), inputs.pixel_values[0], strict=True)
            features = torch.cat([self._image_features(key, tile) for key, tile in tiles])
            embeddings[tokens == config.image_token_id] = features
        return embeddings

    def _image_features(self, key: str, tile: torch.Tensor) -> torch.Tensor:
        if key not in self._seen:
            self._seen[key] = self._model.get_image_features(tile[None, None]).pooler_output[0]
        return self._seen[key]

    def _failures(self) -> AbstractContextManager[None]:
        return model_errors(f"The model {self._name!r} failed")

    @cached_property
    def _model(self) -> Any:
        from transformers import AutoModelForImageTextToText

        return load_weights(AutoModelForImageTextToText, self._folder, self._device)

    @cached_property
    def _processor(self) -> Any:
        from transformers import AutoProcessor

        with quiet():
            return AutoProcessor.from_pretrained(self._folder, trust_remote_code=False)

    @cached_property
    def _chat(self) -> VisionChat:
        with self._failures():
            return VisionChat(self._processor)


def _checked(logits: torch.Tensor) -> torch.Tensor:
    if logits.isnan().any():
        raise ModelError("The model returned NaN. Check its weights.")
    return logits
