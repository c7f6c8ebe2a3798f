"""The ``eckart`` program: from a command line to a call, and from a failure to an exit status.

Importing Cyclopts takes longer than Python takes to start, so it waits until there are arguments to
parse. A list of commands and the version are printed without it.
"""

import errno
import gc
import os
import signal
import sys
from collections.abc import Sequence
from itertools import takewhile
from typing import NoReturn

import eckart
from eckart._base.errors import InputError, printable
from eckart._cli import streams
from eckart._cli.commands import Choice, Command, Menu, UsageError, choose

SUCCESS = 0
FAILURE = 1
WRONG_USAGE = 2
AFTER_SIGNAL = 128  # a shell reports this plus the signal's number
READER_LEFT = AFTER_SIGNAL + 13  # SIGPIPE, which has no name on Windows

# The libraries make this many objects as they load, and no garbage to search for among them.
OBJECTS_BETWEEN_COLLECTIONS = 100_000


def run() -> NoReturn:
    """Be the process: run the command in ``sys.argv``, and exit with its status."""
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    streams.replace_closed()
    streams.choose_encodings()
    signal.signal(signal.SIGTERM, _interrupt)  # so that drafts are deleted, as after Ctrl-C

    # After each of these a normal exit would wait for LAPACK's threads, or try to flush again.
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt as stop:
        _complain("Stopped.")
        signal_number = stop.args[0] if stop.args else signal.SIGINT
        os._exit(AFTER_SIGNAL + signal_number)
    except BrokenPipeError:  # the reader has left, as `head` does
        os._exit(READER_LEFT)
    except OSError as error:  # such as a full disk behind standard output
        if os.name == "nt" and error.errno == errno.EINVAL:  # a broken pipe, as Windows tells it
            os._exit(READER_LEFT)
        _complain(error)
        os._exit(FAILURE)

    gc.freeze()  # searching every object for garbage at exit takes a tenth of a second
    sys.exit(status)


@streams.guarded()
def main(words: Sequence[str]) -> int:
    """Run a command line, given without the program's name, and return the exit status."""
    choice = choose(list(words))
    try:
        _answer(choice)
    except UsageError as error:
        _complain(f"{error} See '{choice.name} --help'.")
        return WRONG_USAGE
    except (InputError, eckart.ConvergenceError) as error:
        _complain(error)
        return FAILURE
    except MemoryError:
        _complain("Out of memory. Ask for a lower rank, or give less input.")
        return FAILURE
    except Exception as error:
        if isinstance(error, BrokenPipeError) or not _is_short_of_address_space():
            raise
        _complain(f"Out of memory under ulimit -v or -d. Raise that limit. ({error!s:.100})")
        return FAILURE
    return SUCCESS


def _is_short_of_address_space() -> bool:
    """Whether a library or a thread may have found no room, which raises errors of many kinds."""
    from eckart._base import limits

    return limits.address_space_left() < limits.KERNEL_BYTES


def _answer(choice: Choice) -> None:
    """Print the help or the version if one is asked for, and else run the command."""
    options = set(takewhile(lambda word: word != "--", choice.arguments))
    if options & {"-h", "--help"}:
        from eckart._cli.help import help_page

        print(help_page(choice.name, choice.entry))
    elif "--version" in options:
        print(f"eckart {eckart.__version__}")
    elif isinstance(choice.entry, Menu):
        _refuse_without_command(choice.entry, choice.arguments)
    else:
        _run_command(choice.entry, choice.arguments)


def _run_command(command: Command, arguments: list[str]) -> None:
    """Parse the arguments, check the files that they name, and call the command's function."""
    from eckart._base import limits
    from eckart._base.progress import watching
    from eckart._cli import files
    from eckart._cli.parsing import parse

    if "numpy" not in sys.modules:  # else the libraries are loaded, and the process is not ours
        limits.restrain_libraries()
    function = command.load()
    call = parse(function, arguments)
    display = call.arguments["display"]
    files.check_arguments(call, prints_json=display.json)
    with watching(display.progress), files.standard_input(call):
        function(*call.args, **call.kwargs)


def _refuse_without_command(menu: Menu, arguments: list[str]) -> NoReturn:
    """Say that the command is missing or unknown, and list those that there are."""
    problem = f'Unknown command "{arguments[0]}".' if arguments else "A command is missing."
    raise UsageError(f"{problem} Choose from: {', '.join(menu.entries)}.")


def _complain(message: object) -> None:
    print(printable(f"eckart: {message}"), file=sys.stderr, flush=True)


def _interrupt(signal_number: int, _frame: object) -> NoReturn:
    raise KeyboardInterrupt(signal_number)
