"""Loading a vision model from a folder or the hub."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from askwhen.core.digest import digest
from askwhen.core.errors import AskwhenError, InputError, ModelError
from askwhen.models.hub import fetch, unavailable

_FILES = ["*.safetensors", "*.json", "*.model", "*.jinja", "merges.txt"]


def sees_images(repo_or_folder: str) -> bool:
    """Whether a language model is of the SmolVLM family, whose prompts can hold images."""
    (path,) = fetch(repo_or_folder, ["config.json"])
    with model_errors(f"{path} cannot be read"):
        return json.loads(path.read_bytes()).get("model_type") in ("idefics3", "smolvlm")


def model_folder(repo_or_folder: str) -> Path:
    """The folder with a model's weights. A model already downloaded needs no network."""
    if Path(repo_or_folder).is_dir():
        return Path(repo_or_folder)
    if repo_or_folder.startswith((".", "~")) or Path(repo_or_folder).is_absolute():
        raise InputError(f"There is no model folder at {repo_or_folder}. Check the path.")

    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(repo_or_folder, "model.safetensors")
        if isinstance(cached, str) and Path(cached).with_name("preprocessor_config.json").exists():
            return Path(cached).parent
        return Path(snapshot_download(repo_or_folder, allow_patterns=_FILES, ignore_patterns="*/*"))
    except Exception as error:  # The hub's client raises its transport's own errors too.
        raise unavailable(repo_or_folder, error) from error


def whereabouts(repo_or_folder: str, gate: Path) -> dict[str, str]:
    """Where a gate that is saved in `gate` finds its model again, without an absolute path."""
    if Path(repo_or_folder).is_dir():
        return {"folder": os.path.relpath(Path(repo_or_folder).resolve(), gate.resolve())}
    return {"repo": repo_or_folder}


def found_again(settings: Mapping[str, Any], gate: Path, prefix: str) -> str:
    """The repository or folder that `whereabouts` described. `prefix` is its spec's."""
    repo, folder = settings.get("repo"), settings.get("folder")
    if isinstance(repo, str):
        return repo
    if isinstance(folder, str) and (path := (gate / folder).resolve()).is_dir():
        return str(path)
    raise InputError(
        f"This gate's model is not where it was, in a folder named {Path(str(folder)).name!r}. "
        f"Say where it is with --model {prefix}:FOLDER."
    )


def default_device() -> str:
    """The device named in ASKWHEN_DEVICE, else CUDA, MPS or the CPU."""
    import torch

    if named := os.environ.get("ASKWHEN_DEVICE"):
        return named
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def load_weights(auto_class: Any, folder: Path, device: str) -> Any:
    """The model in `folder`, in float32. Neither code nor pickles are taken from there."""
    with quiet():
        model, report = auto_class.from_pretrained(
            folder,
            dtype="float32",
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise ModelError(f"The weights in {folder} lack {missing[0]}. Download the model again.")
    return model.to(device)


@contextmanager
def quiet() -> Iterator[None]:
    """Keep transformers' loading bars and notes off standard error."""
    from transformers.utils import logging

    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()


def weights_digest(folder: Path) -> str:
    """A hash of the weights, which stays the same when they move."""
    hashes = []
    for path in sorted(folder.glob("*.safetensors")):
        with path.open("rb") as file:
            hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(hashes)


@contextmanager
def model_errors(what: str) -> Iterator[None]:
    """Turn whatever PyTorch or transformers raises into a ModelError that starts with `what`."""
    try:
        yield
    except AskwhenError:
        raise
    except Exception as error:
        cause = str(error).strip().split("\n")[0] or type(error).__name__
        raise ModelError(f"{what}: {cause}") from error
