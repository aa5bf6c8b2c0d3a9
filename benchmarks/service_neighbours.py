"""How long ordinary robots wait while one robot sends the largest questions that are allowed.

Rounds with and without that robot take turns, so that other load on the machine falls on both.
Needs the extra `serve`.
"""

import argparse
import asyncio
import base64
import json
import random
import statistics
import tempfile
import time
from io import BytesIO
from itertools import product
from pathlib import Path

from PIL import Image
from rows import show
from service_robots import OPTIONS, connect, draw, save_gate, service

import askwhen

ROBOTS = 100
# Seconds in which the last large question of a round is decided, and expires.
SETTLE = 7
# Enough that none comes twice in a round, as the record keeps an image once.
BODIES = 6


def many_options(serial: int) -> dict:
    """New texts each time, so that no cache has them."""
    options = [
        f"take crate {serial}-{number} from the shelf by the door to the cart in the far hall"
        for number in range(10_000)
    ]
    return {"instruction": "Move it.", "options": options, "scores": [1] * len(options)}


def many_fields(serial: int) -> dict:
    return draw(random.Random(serial))[0] | {"log": [[1]] * 190_000}


def large_image(serial: int) -> dict:
    Image.new("L", (7000, 7000), serial).save(png := BytesIO(), "PNG")
    image = f"data:image/png;base64,{base64.b64encode(png.getvalue().ljust(9_999_999)).decode()}"
    return draw(random.Random(serial))[0] | {"views": [{"image": image}]}


def save_scoring_gate(folder: Path) -> None:
    """With the default scorer, which encodes every option."""
    rows = [
        askwhen.Example(instruction=f"Please {one}, {number}.", options=OPTIONS, acceptable=[one])
        for number, one in enumerate(OPTIONS * 40)
    ]
    askwhen.calibrate(rows).save(folder)


async def ordinary(url: str, pause: float, is_over) -> list[float]:
    rng, times = random.Random(1), []

    async def robot() -> None:
        async with connect(url) as call:
            while not is_over():
                await asyncio.sleep(rng.uniform(0, 2 * pause))
                question, start = draw(rng)[0], time.perf_counter()
                await call("/v1/decisions", question)
                times.append(time.perf_counter() - start)

    await asyncio.gather(*(robot() for _ in range(ROBOTS)))
    return times


def beside(url: str, pause: float, bodies: list[bytes], seconds: float) -> tuple[list[float], int]:
    """The ordinary robots' times while large questions are sent, and how many were decided."""

    async def measure() -> list[float]:
        robot = asyncio.create_task(send())
        times = await ordinary(url, pause, after(seconds))
        if robot.done():
            robot.result()
        robot.cancel()
        return times

    async def send() -> None:
        nonlocal decided
        async with connect(url) as call:
            while True:
                await call("/v1/decisions", bodies[decided % len(bodies)])
                decided += 1

    decided = 0
    return asyncio.run(measure()), decided


def after(seconds: float):
    end = time.perf_counter() + seconds
    return lambda: time.perf_counter() > end


def main(folder: Path, rounds: int, seconds: float, pauses: list[float], only: str) -> None:
    save_gate(folder / "given")
    save_scoring_gate(folder / "default")
    cases = {
        "10,000 options, given scores": ("given", many_options),
        "1 MB of small lists": ("given", many_fields),
        "49 million pixels in 10 MB": ("given", large_image),
        "10,000 options, default scorer": ("default", many_options),
    }
    for number, (pause, (name, (gate, large))) in enumerate(product(pauses, cases.items())):
        if only not in name:
            continue
        alone, shared, decided = [], [], 0
        with service(folder / gate, folder / f"{number}.db", "--expire", 1) as (_, url):
            asyncio.run(ordinary(url, pause, after(0.5)))
            # Encoding one such question outlasts all the rounds of the others.
            for turn in range(1 if gate == "default" else rounds):
                time.sleep(SETTLE if turn else 0)
                bodies = [json.dumps(large(BODIES * turn + one)).encode() for one in range(BODIES)]
                alone += asyncio.run(ordinary(url, pause, after(seconds)))
                times, sent = beside(url, pause, bodies, seconds)
                shared, decided = shared + times, decided + sent
        a, b = ([1000 * cut for cut in statistics.quantiles(t, n=100)] for t in (alone, shared))
        show(
            "neighbours",
            (1, 1),
            large_question=name,
            pause_s=f"{pause:g}",
            median_alone=a[49],
            median_beside_it=b[49],
            p99_alone=a[98],
            p99_beside_it=b[98],
            p99_ratio=b[98] / a[98],
            large_ones_decided=decided,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--pause", type=float, nargs="+", default=[0, 1], help="mean rests, in s")
    parser.add_argument("--only", default="", help="the cases whose names hold this text")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), args.rounds, args.seconds, args.pause, args.only)
