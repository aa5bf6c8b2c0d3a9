"""Active sensing in two simulated worlds: no gate, the two scores of Bhatt et al., and the gate."""

import argparse
from typing import Any

from askwhen.core.extras import require

_WORLDS = ["street", "tabletop"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", choices=_WORLDS, help="only this world")
    parser.add_argument("--base-url", metavar="URL", help="the server of an openai: model")


def run(args: argparse.Namespace) -> list[dict[str, Any]]:
    require("sim")
    from askwhen.workflows.perception.bench import bench

    return [
        row
        for name in ([args.task] if args.task else _WORLDS)
        for row in bench(
            name, quick=args.quick, model=args.model or "embed", base_url=args.base_url
        )
    ]
