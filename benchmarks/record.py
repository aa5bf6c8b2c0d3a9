"""Keep what a benchmark printed in benchmarks/results/, and build the manual's tables from it.

    python benchmarks/record.py NAME COMMAND...    # run, keep, and rebuild the tables
    python benchmarks/record.py                    # only rebuild them

The command prints a line of JSON for each row, with the `seeds` that the row used. In a page, the
table under `<!-- results: NAME... KEY=VALUE... -->` gets the rows that have those values. Its
header picks the columns: "Rules kept" is the key `rules_kept`, and "Time (ms)" is `time_ms`. With
`across=KEY`, rows that share the first column become one, and a header starts with a value of KEY.
The table under `<!-- headlines -->` is benchmarks/headlines.md, with the figures filled in.
"""

import json
import os
import platform
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "benchmarks" / "results"
TABLE = re.compile(r"(<!-- results: (.+) -->\n\n\|(.+)\|\n\|[-:|]+\|\n)(?:\|.*\n)*")
HEADLINES = re.compile(r"(<!-- headlines -->\n\n)(?:\|.*\n)*")


def output(*command):
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"{shlex.join(command)} failed, so nothing was recorded.")
    return done.stdout.strip()


def machine():
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return {
        "cpu": named[1] if named else platform.processor(),
        "cores": os.cpu_count(),
        "threads": os.environ.get("OMP_NUM_THREADS"),
        "system": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
    }


def record(name, command):
    if output("git", "status", "--porcelain", "--", "src", "benchmarks/*.py"):
        sys.exit("Commit your changes first: a result names the commit that gave it.")
    commit = output("git", "rev-parse", "HEAD")
    printed = output(*command)
    try:
        rows = [json.loads(line) for line in printed.splitlines()]
        seeds = sorted({tuple(row.pop("seeds")) for row in rows})
    except (ValueError, KeyError, TypeError, AttributeError):
        seeds = None
    if not seeds:
        sys.exit(f"{printed}\nNothing was recorded. Print rows of JSON, each with its `seeds`.")
    used = os.times()
    result = {
        "version": 1,
        "command": shlex.join(command),
        "commit": commit,
        "seeds": seeds,
        "machine": machine(),
        "cpu_seconds": round(used.children_user + used.children_system),
        # The curves of a plot would outweigh all the figures.
        "rows": [{key: row[key] for key in row if key != "curve"} for row in rows],
    }
    RESULTS.mkdir(exist_ok=True)
    (RESULTS / f"{name}.json").write_text(json.dumps(result, indent=1) + "\n", "utf-8")


def rows_of(*terms):
    """The rows of the named results, that have each KEY=VALUE. Commas part a key's choices."""
    wanted = [term.split("=") for term in terms if "=" in term]
    files = [RESULTS / f"{name}.json" for name in terms if "=" not in name]
    rows = [row for file in files for row in json.loads(file.read_text("utf-8"))["rows"]]
    return [row for row in rows if all(str(row.get(k)) in v.split(",") for k, v in wanted)]


def key_of(title):
    return "_".join(re.findall(r"[^\W_]+", title.lower()))


def side_by_side(rows, first, across):
    merged = {}
    for row in rows:
        one = merged.setdefault(row[first], {first: row[first]})
        one |= {key_of(f"{row[across]} {key}"): value for key, value in row.items()}
    return list(merged.values())


def cell(value):
    """A share has three decimals, and a larger number three digits."""
    if isinstance(value, float):
        return f"{value:,.{3 - sum(abs(value) > step for step in (1, 10, 100))}f}"
    return f"{value:,}" if isinstance(value, int) else str(value or "")


def with_tables(page):
    """The text of a page, with each marked table filled in."""

    def filled(match):
        head, terms, header = match.groups()
        keys = [key_of(title) for title in header.split("|")]
        terms, _, across = terms.partition(" across=")
        rows = rows_of(*terms.split())
        if across:
            rows = side_by_side(rows, keys[0], across)
        if missing := [key for key in keys if not any(key in row for row in rows)]:
            sys.exit(f"No row of {terms!r} has {missing[0]!r}. Mend the table's mark or header.")
        return head + "".join(f"| {' | '.join(cell(r.get(k)) for k in keys)} |\n" for r in rows)

    return HEADLINES.sub(lambda match: match[1] + headlines(), TABLE.sub(filled, page))


def headlines():
    """`{NAME KEY=VALUE... FIGURE:FORMAT}` stands for a figure of the one row that it picks."""

    def figure(match):
        *terms, key = match[1].split()
        if len(rows := rows_of(*terms)) != 1:
            sys.exit(f"{match[0]} in headlines.md picks {len(rows)} rows. Make it pick one.")
        return format(rows[0][key], match[2])

    template = (ROOT / "benchmarks" / "headlines.md").read_text("utf-8")
    return re.sub(r"\{([^{}:]+):([^{}]*)\}", figure, template)


def pages():
    return [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


if __name__ == "__main__":
    if len(sys.argv) == 2:
        sys.exit(__doc__)
    if sys.argv[1:]:
        record(sys.argv[1], sys.argv[2:])
    for path in pages():
        text = path.read_text("utf-8")
        if (built := with_tables(text)) != text:
            path.write_text(built, "utf-8")
