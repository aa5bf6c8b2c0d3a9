"""Model files, from a folder or the Hugging Face hub."""

from collections.abc import Sequence
from pathlib import Path

from askwhen.core.errors import InputError, ModelError


def fetch(repo_or_folder: str, files: Sequence[str]) -> list[Path]:
    """The local paths of a model's `files`. Files already downloaded need no network."""
    if Path(repo_or_folder).is_dir():
        paths = [Path(repo_or_folder, name) for name in files]
        for path in paths:
            if not path.is_file():
                raise ModelError(f"{path} is missing. The folder must hold: {', '.join(files)}.")
        return paths
    if repo_or_folder.startswith((".", "~")) or Path(repo_or_folder).is_absolute():
        raise InputError(f"There is no model folder at {repo_or_folder}. Check the path.")

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    paths = []
    for name in files:
        try:
            cached = try_to_load_from_cache(repo_or_folder, name)
            found = cached if isinstance(cached, str) else hf_hub_download(repo_or_folder, name)
        except Exception as error:  # The hub's client raises its transport's own errors too.
            raise unavailable(repo_or_folder, error) from error
        paths.append(Path(found))
    return paths


def unavailable(repo_or_folder: str, error: Exception) -> ModelError:
    """The error for a model that could not be fetched."""
    cause = str(error).strip().split("\n")[0] or type(error).__name__
    return ModelError(
        f"Could not download the model {repo_or_folder!r}: {cause}\n"
        "Check the name and the connection, or copy the model here and name its folder in --model."
    )
