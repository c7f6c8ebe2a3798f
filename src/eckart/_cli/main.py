"""The ``eckart`` program: choosing a command, and how failures end."""

from __future__ import annotations

import argparse
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import eckart
from eckart._base.errors import InputError
from eckart._base.progress import watching
from eckart._cli import apply, demo, documents, explain, image, mend, ratings, reduce, svd, words
from eckart._cli.arguments import add_everywhere, picked
from eckart._cli.files import standard_input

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


def _add_version(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--version", action="version", version=f"eckart {eckart.__version__}")


def _add_commands(parser: argparse.ArgumentParser, commands: dict[str, Any]) -> None:
    """Each has a SUMMARY and an EXAMPLE; and either COMMANDS, or ``add_arguments`` and ``run``."""
    _add_version(parser)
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
            add_everywhere(subparser)
            _add_version(subparser)
            subparser.set_defaults(run=command.run)


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(
        prog="eckart",
        description="A fast SVD that checks its own answer.",
        epilog="Start with 'eckart demo'. Each command's --help has an example.",
    )
    _add_commands(parser, COMMANDS)
    return parser.parse_args(arguments)


def main(arguments: Sequence[str] | None = None) -> int:
    return _execute(_parse(arguments))


def _execute(options: argparse.Namespace) -> int:
    try:
        with watching(options.progress), standard_input(options):
            options.run(options)
    except (InputError, eckart.ConvergenceError) as error:
        print(f"eckart: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("eckart: Out of memory. Ask for a lower rank, or give less input.", file=sys.stderr)
        return 1
    return 0


class _WithoutPandas:
    """Arrow imports pandas wherever it is installed, which doubles a small command's time."""

    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def _interrupt(number: int, _: object) -> NoReturn:
    raise KeyboardInterrupt(number)


def run() -> NoReturn:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a narrow encoding must not end a command
    signal.signal(signal.SIGTERM, _interrupt)  # so that drafts are deleted, as after Ctrl-C
    gc.set_threshold(100_000)  # the libraries make that many objects as they load, and no garbage
    # After each of these a normal exit would wait for LAPACK's threads, or try to flush again.
    try:
        options = _parse(None)
        if not any(picked(options, "scheduler device").values()):  # their libraries look for it
            sys.meta_path.insert(0, _WithoutPandas())
        status = _execute(options)
        sys.stdout.flush()
    except KeyboardInterrupt as stop:
        print("eckart: Stopped.", file=sys.stderr, flush=True)
        os._exit(128 + (stop.args[0] if stop.args else signal.SIGINT))
    except BrokenPipeError:  # the reader has left, as `head` does
        os._exit(141)
    except OSError as error:  # such as a full disk behind standard output
        print(f"eckart: {error}", file=sys.stderr, flush=True)
        os._exit(1)
    gc.freeze()  # searching them all for garbage at exit takes a tenth of a second
    sys.exit(status)
