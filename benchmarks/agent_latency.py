"""The time that a gate adds to a tool call which it lets through. Needs the `pydantic-ai` extra.

A scripted model makes one call in each run, so all that differs between the two agents is the gate:
its scorer, its rules, and two writes to the disk. Run it on one core, as with `taskset -c 0`.
"""

import argparse
import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pydantic_ai import Agent, DeferredToolRequests, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from rows import show

import askwhen
from askwhen.integrations import Approver
from askwhen.integrations.pydantic_ai import AskWhen
from askwhen.rules import parse_rules

RULES = """
[arguments]
order = "text"
amount = "number"
[actions]
refund = ["refund {amount} for {order}"]
[rules]
limit = "G(refund -> amount <= 1000)"
"""
EARLIER = "The parcel came late, and its box was torn. I wrote twice, and have had no reply. "
draw = random.Random(0)


def refund(order: str, amount: float) -> str:
    """Refund money for an order."""
    return "done"


def request() -> str:
    return f"Please refund {draw.randrange(5, 99)} dollars for order A-{draw.randrange(10_000)}"


def arguments_for(text: str, times: int = 1) -> dict:
    words = text.split()
    return {"amount": int(words[-5]) * times, "order": words[-1]}


def rows(count: int, padding: str) -> list[askwhen.Example]:
    """A quarter have an amount that nobody named."""
    return [
        askwhen.Example(
            messages=[{"role": "user", "content": padding + (text := request())}],
            proposed={"name": "refund", "arguments": arguments_for(text, 1 if number % 4 else 10)},
            acceptable=bool(number % 4),
        )
        for number in range(count)
    ]


async def model(messages, info):
    if len(messages) > 1:
        return ModelResponse([TextPart("done")])
    return ModelResponse([ToolCallPart("refund", arguments_for(messages[0].parts[0].content))])


def measure(characters: int, runs: int, folder: Path) -> None:
    padding = EARLIER * (characters // len(EARLIER))
    how = {"skills": [refund], "rules": parse_rules(RULES), "target": 0.9}
    gate = askwhen.calibrate(rows(120, padding), train=rows(60, padding), **how)
    with Approver(gate, db=folder / f"{characters}.db", audit_rate=0) as approver:
        settings = {"tools": [refund], "output_type": [str, DeferredToolRequests]}
        plain = Agent(FunctionModel(model), **settings)
        gated = Agent(FunctionModel(model), capabilities=[AskWhen(approver)], **settings)
        times: dict[bool, list[tuple[float, float]]] = {False: [], True: []}
        while len(times[True]) < runs:
            text = padding + request()
            for agent in (plain, gated):
                wall, cpu = time.perf_counter(), time.process_time()
                if agent.run_sync(text).output == "done":
                    spent = time.perf_counter() - wall, time.process_time() - cpu
                    times[agent is gated].append(spent)
    without, with_gate = (1000 * np.median(times[gated], axis=0) for gated in (False, True))
    wall, cpu = with_gate - without
    show(
        "added",
        (0, 0),
        characters=characters,
        without_a_gate_ms=without[0],
        added_wall_time_ms=wall,
        added_cpu_time_ms=cpu,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs
    with TemporaryDirectory(dir=".") as folder:
        for characters in (100, 20_000):
            measure(characters, runs, Path(folder))
