"""Digests for fingerprints and cache keys."""

import hashlib
import json
from pathlib import Path


def digest(*parts: object) -> str:
    """A stable 128-bit hash of bytes and JSON values."""
    total = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else json.dumps(part, sort_keys=True).encode()
        total.update(len(data).to_bytes(8) + data)
    return total.hexdigest()[:32]


def file_digest(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
