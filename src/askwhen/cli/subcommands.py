"""A package's modules as a parser's subcommands."""

import argparse
import pkgutil
from importlib import import_module
from types import ModuleType


def add_subcommands(
    parser: argparse.ArgumentParser, package: ModuleType, role: str, chosen: str = ""
) -> list[argparse.ArgumentParser]:
    """Add a subcommand for each module. Parsing leaves the chosen module in `args.<role>`.

    If `chosen` names one, the others are not even imported.
    """
    names = [found.name for found in pkgutil.iter_modules(package.__path__)]
    subparsers = parser.add_subparsers(required=True, metavar=role.upper())
    added = []
    for name in [chosen] if chosen in names else names:
        module = import_module(f"{package.__name__}.{name}")
        description = module.__doc__ or ""
        subparser = subparsers.add_parser(
            name.replace("_", "-"),
            help=description.partition("\n")[0],
            description=description,
            allow_abbrev=False,
        )
        subparser.set_defaults(**{role: module})
        module.add_arguments(subparser)
        added.append(subparser)
    return added
