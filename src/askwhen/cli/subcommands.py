"""A package's modules as a parser's subcommands."""

import argparse
import pkgutil
from importlib import import_module
from types import ModuleType


def add_subcommands(
    parser: argparse.ArgumentParser, package: ModuleType, role: str
) -> list[argparse.ArgumentParser]:
    """Add a subcommand for each module. Parsing leaves the chosen module in `args.<role>`."""
    subparsers = parser.add_subparsers(required=True, metavar=role.upper())
    added = []
    for found in pkgutil.iter_modules(package.__path__):
        module = import_module(f"{package.__name__}.{found.name}")
        description = module.__doc__ or ""
        subparser = subparsers.add_parser(
            found.name.replace("_", "-"),
            help=description.partition("\n")[0],
            description=description,
            allow_abbrev=False,
        )
        subparser.set_defaults(**{role: module})
        module.add_arguments(subparser)
        added.append(subparser)
    return added
