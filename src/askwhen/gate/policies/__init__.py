"""The policies, by name."""

from askwhen.gate.policies.dialogue import DIALOGUE
from askwhen.gate.policies.fewest import FEWEST
from askwhen.gate.policies.precise import PRECISE
from askwhen.gate.policies.sets import SETS
from askwhen.gate.policy import Policy

__all__ = ["DIALOGUE", "FEWEST", "POLICIES"]

POLICIES: dict[str, Policy] = {policy.name: policy for policy in (FEWEST, SETS, PRECISE, DIALOGUE)}
