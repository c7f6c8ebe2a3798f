"""The files on a command line: outputs that must do no harm, standard input, and saved models.

A parameter's type says what the command does with the file. An `Output` is written, and every
other path is read. `main` has them all checked before it calls the command.
"""

import glob
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from inspect import BoundArguments
from pathlib import Path
from typing import ClassVar

from eckart._base import endings
from eckart._base.errors import InputError

STREAM = Path("-")
"""Standard input or standard output."""


class Source(Path):
    """An input that may be ``-``, for standard input."""


class Output(Path):
    """A file that the command writes. Each subclass names the kind of output that it is."""

    kind: ClassVar[endings.Kind]


class ArchiveFile(Output):
    kind = endings.ARCHIVE


class WorkbookFile(Output):
    kind = endings.WORKBOOK


class PageFile(Output):
    kind = endings.PAGE


class FigureFile(Output):
    kind = endings.FIGURE


class ExplanationFile(Output):
    kind = endings.EXPLANATION


class VectorsFile(Output):
    kind = endings.WORD2VEC


class TableFile(Output):
    kind = endings.TABLE


class TableOutput(TableFile):
    """A table's file, or ``-`` for standard output."""


class TableOrFactors(TableOutput):
    """As `TableOutput`; or an ``.npz``, which gets the factors in place of the table."""

    kind = endings.TABLE_OR_FACTORS

    @property
    def wants_factors(self) -> bool:
        return self.suffix.lower() == ".npz"


def as_path(text: str) -> Path:
    """Make a path of an argument. Only ``-`` itself becomes `STREAM`."""
    path = Path(text)
    if path == STREAM and text != "-":  # pathlib drops the dot of ./-
        return path.absolute()
    return path


def expand_wildcards(text: str) -> list[str]:
    """List the files that ``*`` and ``?`` match, since the shells of Windows leave that to us.

    A name stays as it is if a file has it, or if nothing matches.
    """
    if os.path.lexists(text) or not {"*", "?"} & set(text):
        return [text]
    pattern = text.replace("[", "[[]")  # a bracket is an ordinary part of a name there
    return sorted(glob.glob(pattern)) or [text]


def check_arguments(call: BoundArguments, *, prints_json: bool) -> None:
    """Check every output among a command's arguments against every input."""
    inputs: list[Path | int] = []
    outputs = []
    for path in _paths_in(call):
        if isinstance(path, TableOutput) and path == STREAM:
            if prints_json:
                raise InputError("-o - and --json both write to standard output. Leave out one.")
        elif isinstance(path, Output):
            outputs.append((path, path.kind))
        elif _is_standard_input(path):
            with suppress(OSError):  # the shell may have put a file behind it
                inputs.append(sys.stdin.fileno())
        else:
            inputs.append(path)
    if outputs:
        check_outputs(outputs, inputs)


def check_outputs(
    outputs: Iterable[tuple[Path, endings.Kind]], inputs: Iterable[Path | str | int]
) -> None:
    """Check each output as the library does, and refuse two that are one file."""
    from eckart._io.outputs import Inputs

    protected = Inputs(inputs)
    taken = set()
    for path, kind in outputs:
        if path == STREAM:
            raise InputError("Only a table's -o can be standard output. Name a file in place of -.")
        protected.require_output(path, kind)
        place = os.path.normcase(path.resolve())
        if place in taken:
            raise InputError(f"Two outputs are both called {path}. Give each its own name.")
        taken.add(place)


def _paths_in(call: BoundArguments) -> Iterator[Path]:
    """Find the paths among a call's arguments, and in its lists."""
    for argument in call.arguments.values():
        values = argument if isinstance(argument, list) else [argument]
        yield from (value for value in values if isinstance(value, Path))


def _is_standard_input(value: object) -> bool:
    return isinstance(value, Source) and value == STREAM


@contextmanager
def standard_input(call: BoundArguments) -> Iterator[None]:
    """Put a scratch copy of standard input in the place of ``-``, while the context lasts.

    A pipe will not do, since readers seek, and some go through a file twice.
    """
    if not any(map(_is_standard_input, _paths_in(call))):
        yield
        return

    import tempfile

    from eckart._base.files import scratch_space

    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "standard input")
        with scratch_space(), copy.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        for name, argument in call.arguments.items():
            call.arguments[name] = _with_copy(argument, copy)
        try:
            yield
        except InputError as error:
            message = str(error).replace(str(copy), copy.name)
            raise InputError(message) from None


def _with_copy(argument: object, copy: Path) -> object:
    """Replace standard input by its copy, in one argument or in a list of them."""
    if isinstance(argument, list):
        return [_with_copy(value, copy) for value in argument]
    return copy if _is_standard_input(argument) else argument


def load_model[Model](path: Path, kind: type[Model], *, made_by: str) -> Model:
    """Open a saved model of the given kind. If it is another, name the command that makes one."""
    from eckart._apps.load import load

    model = load(path)
    if not isinstance(model, kind):
        raise InputError(f"{path} is not a {kind.__name__}. Save one with {made_by}.")
    return model
