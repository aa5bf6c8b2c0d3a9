"""From the text of a JSON or JSON Lines file to records, each with its line number."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

import jiter

from askwhen.core.cells import without_repeats
from askwhen.core.errors import InputError

Records = Iterator[tuple[int, dict[str, Any]]]

_SPACE = re.compile(r"[\s\ufeff]*")


def json_records(text: str, name: str) -> Records:
    """Objects that follow one another, or that stand in one array."""
    # A line that is one whole object is read three times as fast by jiter.
    lines = io.BytesIO(text.encode())
    for line, data in enumerate(lines, start=1):
        try:
            record = jiter.from_json(data, catch_duplicate_keys=True)
        except ValueError:
            record = None
        if isinstance(record, dict):
            yield line, record
        elif not data.isspace():
            yield from _spread_records("\n" * (line - 1) + (data + lines.read()).decode(), name)


def _spread_records(text: str, name: str) -> Records:
    decoder = json.JSONDecoder(object_pairs_hook=without_repeats)
    position = counted = 0
    line = 1

    def skip(start: int) -> int:
        return _SPACE.match(text, start).end()  # type: ignore[union-attr]

    position = skip(0)
    in_array = text.startswith("[", position)
    position = skip(position + in_array)
    while position < len(text):
        line += text.count("\n", counted, position)
        counted = position
        if in_array and text[position] == "]":
            in_array, position = False, skip(position + 1)
            continue
        try:
            record, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{name}, line {line}: this is not valid JSON ({error.msg}: line {error.lineno}, "
                f"column {error.colno}). Mend it."
            ) from None
        except InputError as error:
            raise InputError(f"{name}, line {line}: {error}") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}, line {line}: {error}. Mend or remove the row.") from None
        if not isinstance(record, dict):
            raise InputError(f"{name}, line {line}: a row must be a JSON object, in braces.")
        yield line, record
        position = skip(position)
        position = skip(position + text.startswith(",", position))
    if in_array:
        raise InputError(f"{name}: the array has no closing ']', so the file may be cut short.")
