import warnings
from pathlib import Path

import pytest

from askwhen.rules import load_rules, parse_rules

EXAMPLES = Path(__file__).parents[2] / "examples" / "rules"

STREET = """
[facts]
red = ["the light is red", "red light"]
green = ["the light is green", "green light"]
walker = ["pedestrian", "person"]
car = ["car"]

[actions]
forward = ["move forward", "go straight"]
right = ["turn right"]
left = ["turn left"]
wait = ["wait", "stop"]
"""


@pytest.fixture(scope="session")
def street():
    """Makes rules over the street's names from lines of TOML, without warnings."""

    def make(lines=""):
        with warnings.catch_warnings(action="ignore"):
            return parse_rules(f"{STREET}\n[rules]\n{lines}")

    return make


@pytest.fixture(scope="session")
def tabletop():
    return load_rules(EXAMPLES / "tabletop.toml")


@pytest.fixture(scope="session")
def driving():
    return load_rules(EXAMPLES / "driving.toml")
