"""Decisions a second with 100 robots, beside a bare FastAPI route, and with a million on record.

The servers take turns in short rounds, so that other load on the machine falls on all alike.
Needs the extra `serve`, `pip install psutil`, and 3 GB of disk.
"""

import argparse
import asyncio
import json
import os
import random
import sqlite3
import statistics
import tempfile
import time
import uuid
from contextlib import ExitStack, closing
from pathlib import Path

import psutil
from rows import show
from service_robots import connect, draw, process, save_gate, service

from askwhen.core.ids import new_id

ROBOTS = 100
SEED_ROWS = 10_000
SEEDS = (0, 2)
OPERATOR_ROUTES = ("/v1/questions", "/v1/summary", "/metrics")


async def load(url: str, route: str, seconds: float, new_key=new_id) -> list[float]:
    """The time that each request took. By default the keys are the client's, which rise."""
    rng, times = random.Random(1), []
    questions = [draw(rng)[0] for _ in range(1000)]

    async def robot() -> None:
        async with connect(url) as call:
            while (start := time.perf_counter()) < end:
                await call(route, rng.choice(questions), new_key())
                times.append(time.perf_counter() - start)

    end = time.perf_counter() + seconds
    await asyncio.gather(*(robot() for _ in range(ROBOTS)))
    return times


async def work(url: str, count: int) -> None:
    """Make `count` decisions, and answer every question."""
    rng = random.Random(2)

    async def robot() -> None:
        async with connect(url) as call:
            for _ in range(count // ROBOTS):
                question, right = draw(rng)
                decision = json.loads(await call("/v1/decisions", question))
                if decision["kind"] == "ask":
                    await call(f"/v1/decisions/{decision['id']}/answer", {"choice": right})

    await asyncio.gather(*(robot() for _ in range(ROBOTS)))


def multiply(record: Path, rows: int) -> None:
    """Copy the record's episodes, decisions and audits under new ids, until it has `rows`."""
    with closing(sqlite3.connect(record, isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -400000;")
        for table in ("episodes", "decisions", "audits"):
            db.execute(f"CREATE TEMP TABLE next_{table} AS SELECT * FROM {table}")
        totals = "SELECT max(steps), max(asks), max(gate_asks), min(id) FROM decisions"
        steps, asks, gate_asks, first = db.execute(totals).fetchone()
        for copy in range(1, rows // steps):
            db.executescript(f"""
                UPDATE next_episodes SET number = number + {steps};
                UPDATE next_audits SET number = NULL, episode = episode + {steps};
                UPDATE next_decisions SET number = NULL, episode = episode + {steps},
                    id = '{int(first[:12], 16) - copy:012x}' || lower(hex(randomblob(10))),
                    key = lower(hex(randomblob(18))), steps = steps + {steps},
                    asks = asks + {asks}, gate_asks = gate_asks + {gate_asks};
                INSERT INTO episodes SELECT * FROM next_episodes;
                INSERT INTO decisions SELECT * FROM next_decisions;
                INSERT INTO audits SELECT * FROM next_audits;
            """)
    with record.open("rb+") as file:
        os.fsync(file.fileno())


async def median_ms(url: str, route: str) -> float:
    times = []
    async with connect(url) as call:
        for _ in range(21):
            start = time.perf_counter()
            await call(route)
            times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def cpu_seconds(server) -> float:
    return sum(psutil.Process(server.pid).cpu_times()[:2])


def compare(rivals: dict, rounds: int, seconds: float, keys) -> None:
    times = {name: [] for name in rivals}
    wall, cpu = dict.fromkeys(rivals, 0.0), dict.fromkeys(rivals, 0.0)
    for turn in range(rounds):
        for name, (server, url, route) in list(rivals.items())[:: -1 if turn % 2 else 1]:
            start, used = time.perf_counter(), cpu_seconds(server)
            times[name] += asyncio.run(load(url, route, seconds, keys))
            wall[name] += time.perf_counter() - start
            cpu[name] += cpu_seconds(server) - used
    rates = {name: len(times[name]) / wall[name] for name in rivals}
    peer = max(rate for name, rate in rates.items() if name.startswith("Bare"))
    for name, rate in rates.items():
        cuts = statistics.quantiles(times[name], n=100)
        show(
            "speed",
            SEEDS,
            server=name,
            requests_a_second=round(rate),
            against_the_faster_peer=rate / peer,
            cpu_for_each_ms=1000 * cpu[name] / len(times[name]),
            median_ms=1000 * cuts[49],
            p99_ms=1000 * cuts[98],
        )


def main(folder: Path, full: Path, rows: int, rounds: int, keys, stack: ExitStack) -> None:
    save_gate(gate := folder / "gate")
    if not full.exists():
        with service(gate, full) as (_, url):
            asyncio.run(work(url, min(rows, SEED_ROWS)))
        multiply(full, rows)
    size = round(full.stat().st_size / 1e6)

    bare = stack.enter_context(process(Path(__file__).with_name("service_bare.py"), folder / "b"))
    asyncio.run(load(bare[1], "/in-loop", 0.2))
    routes = {"Bare route, `async def`": "/in-loop", "Bare route, `def`": "/in-thread"}
    rivals = {name: (*bare, route) for name, route in routes.items()}
    services = {}
    records = {
        "askwhen, a new record": (folder / "new.db", 0),
        f"askwhen, {rows:,} decisions on record": (full, size),
    }
    for name, (record, megabytes) in records.items():
        start = time.perf_counter()
        # Nobody answers here, so the questions expire, which writes as much as an answer does.
        server, url = stack.enter_context(service(gate, record, "--expire", 0.5))
        asyncio.run(load(url, "/v1/decisions", 0.01))
        services[name] = {"record_mb": megabytes, "start_s": time.perf_counter() - start}
        rivals[name] = server, url, "/v1/decisions"
    compare(rivals, rounds, 1.5, keys)
    for name, figures in services.items():
        server, url, _ = rivals[name]
        slowest = max(asyncio.run(median_ms(url, route)) for route in OPERATOR_ROUTES)
        memory = round(psutil.Process(server.pid).memory_info().rss / 1e6)
        show("size", SEEDS, server=name, **figures, memory_mb=memory, slowest_list_ms=slowest)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--keep", type=Path, help="a file for the large record, to use it again")
    parser.add_argument("--random-keys", action="store_true", help="UUIDs, not the client's keys")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as servers:
        main(
            Path(temporary),
            args.keep or Path(temporary, "full.db"),
            args.rows,
            args.rounds,
            uuid.uuid4 if args.random_keys else new_id,
            servers,
        )
