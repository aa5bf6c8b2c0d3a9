"""All that a fitted scorer has learned, and its file."""

import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from askwhen.core.digest import digest
from askwhen.core.errors import InputError
from askwhen.models.encoder import Floats
from askwhen.scorers.embedding.confidence import corrected, count_signs
from askwhen.scorers.embedding.features import Reading, Table
from askwhen.scorers.embedding.head import Head, head_shapes, similarity_head
from askwhen.scorers.embedding.words import Doubles

_MOST_BYTES = 64 << 20


@dataclass(frozen=True, kw_only=True, slots=True)
class Weights:
    """Both heads, and the reading of questions that they were fitted on."""

    reading: Reading
    head: Head
    confidence: Floats

    def probabilities(self, table: Table) -> list[Doubles]:
        """A row for each of the table's questions."""
        flat = self.head.probabilities(table)
        if self.confidence.any():
            flat = corrected(table, flat, self.confidence)
        return np.split(flat, table.starts[1:])

    def arrays(self) -> dict[str, Floats]:
        """By their names in the file."""
        return asdict(self.head) | {"confidence": self.confidence}

    def digest(self) -> str:
        """Changes with any number."""
        numbers = [array.astype("<f4").tobytes() for array in self.arrays().values()]
        return digest(asdict(self.reading), *numbers)


def unfitted(width: int) -> Weights:
    """Similarity alone, for vectors of this length."""
    return Weights(
        reading=Reading(whole_options=True, context=False, none=False),
        head=similarity_head(width),
        confidence=np.zeros(count_signs(width), dtype=np.float32),
    )


def write_weights(weights: Weights, path: Path) -> None:
    """Write the arrays as a plain .npz file."""
    np.savez(path, **weights.arrays())  # type: ignore[arg-type]


def read_weights(path: Path, reading: Reading, width: int) -> Weights:
    """Read an untrusted file, for an encoder whose vectors have this length."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MOST_BYTES:
                raise ValueError("it is too large")
        with np.load(path, allow_pickle=False) as file:
            arrays = {name: file[name] for name in unfitted(width).arrays()}
        rank = arrays["word_axes"].shape[-1]
        for array in arrays.values():
            if array.dtype != np.float32 or not np.isfinite(array).all():
                raise ValueError("it holds other things than finite numbers")
    except Exception as error:  # Each layer of a damaged archive raises its own kind.
        raise InputError(
            f"The gate's weights in {path.name} cannot be read: {error}. "
            "Copy the whole gate again, or recalibrate."
        ) from error

    shapes = [*head_shapes(width, rank), (count_signs(width),)]
    if [array.shape for array in arrays.values()] != shapes:
        raise InputError(
            f"The gate's weights in {path.name} do not fit this encoder. "
            "Use the model that the gate was calibrated with, or recalibrate."
        )
    confidence = arrays.pop("confidence")
    return Weights(reading=reading, head=Head(**arrays), confidence=confidence)
