"""Kill the service under load, again and again, and look for everything that it acknowledged.

A request that a kill cuts off is retried under its key, so the record must also hold none twice.
Each answer must be in the store of memories too.
"""

import argparse
import asyncio
import json
import random
import subprocess
import sys
import tempfile
import uuid
from collections import Counter
from contextlib import suppress
from pathlib import Path

from rows import show
from service_robots import connect, draw, save_gate, service

import askwhen


class Robot:
    """Asks, and plays the operator too. It keeps every reply that it gets."""

    def __init__(self, seed: int) -> None:
        self.acknowledged: dict[str, dict] = {}
        self.person = f"person-{seed}"
        self.cut_off = 0
        self._rng = random.Random(seed)
        self._pending = None

    async def run(self, url: str, *, only_finish: bool = False) -> None:
        with suppress(OSError, asyncio.IncompleteReadError):
            async with connect(url) as call:
                while self._pending or not only_finish:
                    await self._send(call)
                return
        self.cut_off += self._pending is not None

    async def _send(self, call) -> None:
        if self._pending is None:
            question, self._right = draw(self._rng)
            question["person"] = self.person
            self._pending = "/v1/decisions", question, str(uuid.uuid4())
        route = self._pending[0]
        reply = json.loads(await call(*self._pending))
        self._pending = None
        if route == "/v1/decisions":
            route += f"/{reply['id']}"
        self.acknowledged[route] = reply
        if reply.get("kind") == "ask":
            self._pending = f"{route}/answer", {"choice": self._right}, str(uuid.uuid4())


async def kill_under_load(server, url: str, robots: list[Robot], replies: int) -> None:
    def count() -> int:
        return sum(len(robot.acknowledged) for robot in robots)

    enough = count() + replies
    work = asyncio.gather(*(robot.run(url) for robot in robots))
    while count() < enough and not work.done():
        await asyncio.sleep(random.uniform(0, 0.05))
    server.kill()
    await work


async def count_lost(url: str, robots: list[Robot]) -> int:
    async def lost(robot: Robot) -> int:
        await robot.run(url, only_finish=True)
        missing = 0
        async with connect(url) as call:
            for route, reply in robot.acknowledged.items():
                try:
                    # Without `peek`, reading an answer would mark it as delivered.
                    missing += json.loads(await call(f"{route}?peek=true")) != reply
                except RuntimeError:
                    missing += 1
            kept = json.loads(await call(f"/v1/memories?person={robot.person}"))["memories"]
        given = [one["choice"] for route, one in robot.acknowledged.items() if "answer" in route]
        return missing + (Counter(given) - Counter(one["choice"] for one in kept)).total()

    return sum(await asyncio.gather(*map(lost, robots)))


def main(folder: Path, kills: int, robots: list[Robot]) -> dict[str, int]:
    gate, record, exported = folder / "gate", folder / "record.db", folder / "rows.jsonl"
    save_gate(gate)
    for _ in range(kills):
        with service(gate, record) as (server, url):
            asyncio.run(kill_under_load(server, url, robots, random.randint(50, 250)))
    with service(gate, record) as (_, url):
        lost = asyncio.run(count_lost(url, robots))
    subprocess.run([sys.executable, "-m", "askwhen", "export", record, "-o", exported], check=True)
    routes = [route for robot in robots for route in robot.acknowledged]
    answers = sum(route.endswith("/answer") for route in routes)
    return {
        "kills": kills,
        "decisions": len(routes) - answers,
        "answers": answers,
        "cut_off": sum(robot.cut_off for robot in robots),
        "lost": lost,
        "doubled": len(askwhen.read_examples(exported)) - (len(routes) - answers),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--robots", type=int, default=100)
    args = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as temporary:
        result = main(Path(temporary), args.kills, [Robot(seed) for seed in range(args.robots)])
    show("kills", (0, args.robots - 1), **result)
    sys.exit(bool(result["lost"] or result["doubled"]))
