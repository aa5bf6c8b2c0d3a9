"""What a test needs beyond the base install: it skips without it, but fails in CI."""

import os
from importlib.util import find_spec
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared" / "data"


def need(present, what):
    if present:
        return
    if os.environ.get("CI"):
        pytest.fail(f"CI needs {what}")
    pytest.skip(f"needs {what}", allow_module_level=True)


def need_modules(*names):
    for name in names:
        need(find_spec(name), name)
