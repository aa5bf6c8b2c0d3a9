"""Model files, from a folder or the Hugging Face hub."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from askwhen.core.errors import InputError, ModelError


def is_folder(repo_or_folder: str) -> bool:
    """Whether the name is a folder's. One that can only be a path, but is not there, is refused."""
    if Path(repo_or_folder).is_dir():
        return True
    if repo_or_folder.startswith((".", "~")) or Path(repo_or_folder).is_absolute():
        raise InputError(f"There is no model folder at {repo_or_folder}. Check the path.")
    return False


def fetch(repo_or_folder: str, files: Sequence[str]) -> list[Path]:
    """The local paths of a model's `files`. Files already downloaded need no network."""
    if is_folder(repo_or_folder):
        paths = [Path(repo_or_folder, name) for name in files]
        for path in paths:
            if not path.is_file():
                raise ModelError(f"{path} is missing. The folder must hold: {', '.join(files)}.")
        return paths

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
