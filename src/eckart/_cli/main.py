"""The ``eckart`` program: choosing a command, and how failures end."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import eckart
from eckart._cli import apply, demo, documents, explain, image, mend, ratings, reduce, svd, words
from eckart._errors import ConvergenceError, InputError

COMMANDS: dict[str, Any] = {
    "svd": svd,
    "reduce": reduce,
    "apply": apply,
    "denoise": mend.Denoise,
    "complete": mend.Complete,
    "image": image,
    "ratings": ratings,
    "words": words,
    "documents": documents,
    "explain": explain,
    "demo": demo,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"eckart: {message}. See '{self.prog} --help'.\n")


def _add_commands(parser: argparse.ArgumentParser, commands: dict[str, Any]) -> None:
    """Each has a SUMMARY and an EXAMPLE; and either COMMANDS, or ``add_arguments`` and ``run``."""
    choices = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, command in commands.items():
        subparser = choices.add_parser(
            name,
            help=command.SUMMARY,
            description=command.SUMMARY,
            epilog=f"example:\n  {command.EXAMPLE}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        if hasattr(command, "COMMANDS"):
            _add_commands(subparser, command.COMMANDS)
        else:
            command.add_arguments(subparser)
            subparser.set_defaults(run=command.run)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _Parser(prog="eckart", description="A fast SVD that checks its own answer.")
    parser.add_argument("--version", action="version", version=f"eckart {eckart.__version__}")
    _add_commands(parser, COMMANDS)
    options = parser.parse_args(arguments)
    try:
        options.run(options)
    except (InputError, ConvergenceError) as error:
        print(f"eckart: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("eckart: Out of memory. Ask for a lower rank, or set --memory.", file=sys.stderr)
        return 1
    return 0


def run() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a narrow encoding must not end a command
    try:
        status = main()
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("eckart: Stopped.", file=sys.stderr, flush=True)
        os._exit(130)  # a normal exit would wait for LAPACK's threads
    except BrokenPipeError:
        os._exit(141)  # the reader has left, as `head` does; a normal exit would flush again
    sys.exit(status)
