"""Where a model's files are, and what identifies them wherever they are."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from askwhen.core.digest import digest, file_digest
from askwhen.core.errors import InputError, ModelError
from askwhen.models.hub import unavailable

ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")

_WEIGHTS = "model*.safetensors"
_SMALL_FILES = (
    "config.json",
    "generation_config.json",
    "chat_template.jinja",
    "tokenizer.json",
    "tokenizer.model",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.json",
    "merges.txt",
)
_MODEL_FILES = (_WEIGHTS, "model.safetensors.index.json", *_SMALL_FILES)


def locate(repo_or_folder: str) -> Path:
    """The folder that holds the model, downloaded if need be. No code or pickle is fetched."""
    folder = Path(repo_or_folder).expanduser()
    if not repo_or_folder or not folder.is_dir():
        if not repo_or_folder or repo_or_folder.startswith((".", "~")) or folder.is_absolute():
            raise InputError(
                f"There is no model folder at {repo_or_folder!r}. Name a folder or a "
                "repository, as in hf:HuggingFaceTB/SmolLM2-135M-Instruct."
            )
        folder = _download(repo_or_folder)
    if not _is_whole(folder):
        raise ModelError(
            f"{repo_or_folder} does not hold a model that askwhen can load. It needs config.json, "
            "a tokenizer and model.safetensors; other weight formats can run code and are not read."
        )
    return folder.resolve()


def model_identity(folder: Path) -> str:
    """A digest of the weights, configuration, tokenizer and chat template."""
    return _identity(path for pattern in _MODEL_FILES for path in folder.glob(pattern))


def adapter_identity(folder: Path) -> str:
    """A digest of a peft adapter."""
    for name in ADAPTER_FILES:
        if not (folder / name).is_file():
            raise InputError(
                f"{folder / name} is missing. An adapter is a folder with "
                f"{' and '.join(ADAPTER_FILES)}, as peft saves them."
            )
    return _identity(folder / name for name in ADAPTER_FILES)


def _download(repo: str) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        config = try_to_load_from_cache(repo, "config.json")
        if isinstance(config, str) and _is_whole(Path(config).parent):
            return Path(config).parent
        # The weights come last, so that a folder which has them also has its chat template.
        snapshot_download(repo, allow_patterns=list(_SMALL_FILES))
        return Path(snapshot_download(repo, allow_patterns=list(_MODEL_FILES)))
    except Exception as error:  # The hub's client raises its transport's own errors too.
        raise unavailable(repo, error) from error


def _is_whole(folder: Path) -> bool:
    shards = [path.stem for path in folder.glob(_WEIGHTS)]
    # A shard is named as in model-00001-of-00004, and a download may have stopped between two.
    counts = [int(total) for name in shards if (total := name.partition("-of-")[2]).isdecimal()]
    return (
        (folder / "config.json").is_file()
        and any((folder / name).is_file() for name in ("tokenizer.json", "tokenizer.model"))
        and len(shards) >= max(counts, default=1)
    )


def _identity(paths: Iterable[Path]) -> str:
    return digest(
        {path.name: _sha256(path, path.stat().st_size, path.stat().st_mtime_ns) for path in paths}
    )


@cache
def _sha256(path: Path, size: int, modified: int) -> str:
    return file_digest(path)
