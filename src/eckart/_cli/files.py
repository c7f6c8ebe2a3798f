"""The files on a command line: outputs that must do no harm, standard input, and saved models.

A parameter's type says what the command does with the file. An `Output` is written, and every
other path is read. `main` has them all checked before it calls the command.
"""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from inspect import BoundArguments
from pathlib import Path

from eckart._base.errors import InputError

STREAM = Path("-")
"""Standard input or standard output."""


class Source(Path):
    """An input that may be ``-``, for standard input."""


class Output(Path):
    """A file that the command writes."""

    def require_format(self) -> None:
        """Refuse an ending that cannot be written, where that is known before the work."""


class TableFile(Output):
    """A file that a table is written to, in the format that its ending names."""

    def require_format(self) -> None:
        from eckart._io.write import require_format

        require_format(self)


class TableOutput(TableFile):
    """A table's file, or ``-`` for standard output."""


class TableOrFactors(TableOutput):
    """As `TableOutput`; or an ``.npz``, which gets the factors in place of the table."""

    @property
    def wants_factors(self) -> bool:
        return self.suffix.lower() == ".npz"

    def require_format(self) -> None:
        if not self.wants_factors:
            super().require_format()


def as_path(text: str) -> Path:
    """Make a path of an argument. Only ``-`` itself becomes `STREAM`."""
    path = Path(text)
    if path == STREAM and text != "-":  # pathlib drops the dot of ./-
        return path.absolute()
    return path


def check_arguments(call: BoundArguments, *, prints_json: bool) -> None:
    """Check every output among a command's arguments against every input."""
    inputs = []
    outputs = []
    for path in _paths_in(call):
        if isinstance(path, TableOutput) and path == STREAM:
            if prints_json:
                raise InputError("-o - and --json both write to standard output. Leave out one.")
        elif isinstance(path, Output):
            path.require_format()
            outputs.append(path)
        elif not _is_standard_input(path):
            inputs.append(path)
    check_outputs(outputs, inputs)


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse an output that cannot be written, or that would replace an input or another output."""
    from eckart._base.files import require_writable

    input_identities = {_identity(path) for path in inputs if os.path.exists(path)}
    taken = set()
    for path in outputs:
        if path == STREAM:
            raise InputError("Only a table's -o can be standard output. Name a file in place of -.")
        require_writable(path)
        if _is_among(path, input_identities):
            raise InputError(f"The output {path} would replace the input. Choose another name.")
        if path.resolve() in taken:
            raise InputError(f"Two outputs are both called {path}. Give each its own name.")
        taken.add(path.resolve())


def _is_among(output: Path, input_identities: set[tuple[int, int]]) -> bool:
    """Tell whether an output is an input, or a file that is read as part of an input folder."""
    if not os.path.exists(output):
        return False
    places = [output]
    if output.suffix.lower() != ".npz":  # a model may lie beside the texts that it was fitted to
        places += output.resolve().parents
    return any(_identity(place) in input_identities for place in places)


def _identity(path: Path) -> tuple[int, int]:
    """Identify a file by its device and inode, which are the same under each of its names."""
    status = path.stat()
    return status.st_dev, status.st_ino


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
